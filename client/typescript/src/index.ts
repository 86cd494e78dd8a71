import { Caller } from "./caller.js";
import { Calls } from "./calls.gen.js";
import type { Settings } from "./options.js";

export { PayloomError, ProblemError, UnknownOutcomeError, WebhookError } from "./errors.js";
export { newIdempotencyKey } from "./options.js";
export type { CallOptions, IdempotencyKey, KeyOptions, Settings, Upload, WaitOptions } from "./options.js";
export type { Page } from "./page.js";
export type { components, operations, paths, webhooks } from "./schema.gen.js";
export type * from "./types.gen.js";
export { readWebhook, verifyWebhook, type WebhookHeaders, type WebhookRequest } from "./webhook.js";

/**
 * Calls one server with one API key.
 *
 * A call that gets no answer, a 429 or a 5xx is repeated under the same idempotency key, so that it takes effect once.
 * It throws a `ProblemError` if Payloom refused it and nothing moved, and an `UnknownOutcomeError` if it may have
 * taken effect.
 */
export class Payloom extends Calls {
  /** The address and the key may come straight from `process.env`: a missing one is a `TypeError`. */
  constructor(url: string | undefined, apiKey: string | undefined, settings: Settings = {}) {
    super(new Caller(url ?? "", apiKey ?? "", settings));
  }
}
