import { readObject } from "./body.js";
import { messageOf, PayloomError, ProblemError, UnknownOutcomeError } from "./errors.js";
import type { Call } from "./request.js";
import type { Problem } from "./types.gen.js";

export const longestPauseMs = 30_000;
const maxProblemBytes = 64 << 10;

/** How an attempt went wrong. */
export class Failure {
  constructor(
    readonly cause: unknown,
    /** It is set if this attempt is known to have moved nothing. */
    readonly refusal?: ProblemError,
    readonly retryAfterMs = 0,
  ) {}

  /** Reads an answer that is not a success. */
  static async of(response: Response): Promise<Failure> {
    const body = await readObject(response.body, maxProblemBytes).catch(() => ({}));
    const problem = new ProblemError(response.status, isProblem(body) ? body : undefined);
    const seconds = Number(response.headers.get("Retry-After")) || 0;
    const refusal = response.status < 500 ? problem : undefined;
    return new Failure(new Error(problem.message), refusal, Math.min(seconds * 1000, longestPauseMs));
  }

  /** Whether another attempt would get the same answer. */
  get isFinal(): boolean {
    return this.refusal !== undefined && this.refusal.status !== 429;
  }

  /**
   * Gives the error of a call that ends with this failure. After an attempt that is in doubt, only an answer that the
   * server keeps under the key settles the matter: a 401 or a 429 speaks of its own attempt alone.
   */
  conclude(call: Call, inDoubt: boolean): PayloomError {
    const reads = call.method === "GET";
    if (this.refusal && (reads || !inDoubt || isKept(this.refusal))) return this.refusal;
    if (reads) return new PayloomError(messageOf(this.cause), { cause: this.cause });
    return new UnknownOutcomeError(call.key, this.cause);
  }
}

function isProblem(body: object): body is Problem {
  return "code" in body && typeof body.code === "string" && body.code !== "";
}

/** A proxy's answer has no code, and Payloom has then kept nothing. */
function isKept({ code, status }: ProblemError): boolean {
  return code !== undefined && (status === 409 || status === 422);
}
