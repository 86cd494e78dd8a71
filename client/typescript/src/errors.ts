import type { IdempotencyKey } from "./options.js";
import type { Problem, ProblemCode } from "./types.gen.js";

/** The base of this package's errors. By itself, it tells of a read that failed or a call that was never sent. */
export class PayloomError extends Error {
  override name = "PayloomError";
}

/** Payloom refused the request, and nothing moved. */
export class ProblemError extends PayloomError {
  override name = "ProblemError";
  readonly status: number;
  /** It is undefined if the answer was not Payloom's, such as a proxy's page. */
  readonly code: ProblemCode | undefined;
  readonly detail: string;
  /** The request's field that is at fault, if there is one. */
  readonly field: string | undefined;
  readonly requestId: string | undefined;

  constructor(status: number, problem?: Problem) {
    const detail = problem?.detail ?? "the answer is not Payloom's: check the URL and any proxy";
    super(problem ? `${status} ${problem.code}: ${detail} (${problem.request_id})` : `${status}: ${detail}`);
    this.status = status;
    this.code = problem?.code;
    this.detail = detail;
    this.field = problem?.field;
    this.requestId = problem?.request_id;
  }
}

/**
 * The call may or may not have taken effect. Do not treat it as a failure: repeat the same request with the same key.
 * Its `cause` is never a `ProblemError`, which would say that nothing moved.
 */
export class UnknownOutcomeError extends PayloomError {
  override name = "UnknownOutcomeError";
  /** It is undefined for a call that takes no key, because it changes nothing. */
  readonly key: IdempotencyKey | undefined;

  constructor(key: IdempotencyKey | undefined, cause: unknown) {
    super(`the outcome is unknown, so repeat the request with the same key: ${messageOf(cause)}`, { cause });
    this.key = key;
  }
}

/** A request is not a fresh webhook that was signed with the endpoint's secret. */
export class WebhookError extends PayloomError {
  override name = "WebhookError";
}

/** Returns an error's message with that of its cause, since `fetch` itself says only "fetch failed". */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message;
}
