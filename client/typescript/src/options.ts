/** How a client sends and repeats its calls. */
export interface Settings {
  /** How often a call is tried at most. The default is 6. */
  attempts?: number;
  /** The longest wait before the second attempt, unless the server asks for more. It is 250, and then doubles. */
  firstPauseMs?: number;
  /** The limit for each attempt, which is 30,000 by default. An upload or a download has 30 minutes. */
  timeoutMs?: number;
  /** What sends the requests, in place of the global `fetch`. */
  fetch?: (request: Request, init: RequestInit) => Promise<Response>;
}

/**
 * Names a request for good. Derive it from your own record, as in "order-1042", or store it first: only then is the
 * request safe to repeat after your program has restarted.
 */
export type IdempotencyKey = string;

/** Returns a random key. */
export function newIdempotencyKey(): IdempotencyKey {
  return crypto.randomUUID();
}

/** What every call takes. */
export interface CallOptions {
  /** Ends the call, with all its attempts and pauses. `AbortSignal.timeout(5000)` is a deadline. */
  signal?: AbortSignal | undefined;
}

/** What a call takes whose idempotency key is optional. */
export interface KeyOptions extends CallOptions {
  /** Names the call, which otherwise gets a random key. */
  key?: IdempotencyKey | undefined;
}

/** What a call takes for which the server waits up to 3 s for the work to rest. */
export interface WaitOptions {
  /** Has the server answer at once. */
  async?: boolean | undefined;
}

/** A file that can be read again for each attempt. `fs.openAsBlob` gives one that stays on disk. */
export type Upload = Blob | Uint8Array | string;
