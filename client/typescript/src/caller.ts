import { setTimeout as sleep } from "node:timers/promises";
import createClient from "openapi-fetch";

import { readObject } from "./body.js";
import { messageOf, PayloomError } from "./errors.js";
import { Failure, longestPauseMs } from "./failure.js";
import type { Settings } from "./options.js";
import { type Call, fitsHeader, type Options, prepare } from "./request.js";

const fileTimeoutMs = 30 * 60_000;
const maxReplyBytes = 64 << 20;

/** The generated methods give each call its types, so here one operation stands for them all. */
type AnyPath = Record<string, { post: AnyOperation }>;

interface AnyOperation {
  parameters: { path: Record<string, string> };
  requestBody?: { content: { "*/*": unknown } };
}

/** Sends calls, and repeats them while that is safe. */
export class Caller {
  readonly #api: ReturnType<typeof createClient<AnyPath>>;
  readonly #settings: Required<Settings>;

  constructor(url: string, apiKey: string, settings: Settings) {
    if (!/^https?:\/\/[^/?#@][^?#@]*$/i.test(url) || !URL.canParse(url)) {
      throw new TypeError("the URL must be the server's address, with its scheme, such as http://127.0.0.1:8080");
    }
    apiKey = apiKey.trim(); // A key that is read from a file ends in a line break.
    if (!fitsHeader(apiKey) || /[^ -~]/.test(apiKey)) {
      throw new TypeError("the API key is missing or has a stray character; `payloom keys create` prints one");
    }
    this.#api = createClient({ baseUrl: url.replace(/\/+$/, ""), headers: { Authorization: `Bearer ${apiKey}` } });
    this.#settings = {
      attempts: within("attempts", settings.attempts ?? 6, 1, 1000),
      firstPauseMs: within("firstPauseMs", settings.firstPauseMs ?? 250, 0, longestPauseMs),
      timeoutMs: within("timeoutMs", settings.timeoutMs ?? 30_000, 1, fileTimeoutMs),
      fetch: settings.fetch ?? ((request, init) => fetch(request, init)),
    };
  }

  /** Makes a call whose reply is JSON. A reply that is cut short counts as lost. */
  json<Reply>(call: Call, options: Options = {}): Promise<Reply> {
    const timeoutMs = call.file === undefined ? this.#settings.timeoutMs : fileTimeoutMs;
    return this.#repeat(call, options, timeoutMs, async (response, done) => {
      const reply = await readObject(response.body, maxReplyBytes);
      done();
      return reply as Reply;
    });
  }

  /** Makes a call whose reply is a file. Once the file has begun, a fault is an error of its body. */
  download(call: Call, options: Options = {}): Promise<Response> {
    return this.#repeat(call, options, fileTimeoutMs, async (response, done) => {
      return new Response(response.body?.pipeThrough(new TransformStream({ flush: done })), response);
    });
  }

  async #repeat<Reply>(call: Call, options: Options, timeoutMs: number, read: Reader<Reply>): Promise<Reply> {
    const { signal } = options;
    const prepared = prepare(call, options);
    if (signal?.aborted) {
      throw new PayloomError(`the call was not sent: ${messageOf(signal.reason)}`, { cause: signal.reason });
    }
    let inDoubt = false;
    let pauseMs = this.#settings.firstPauseMs;
    for (let attempt = 1; ; attempt++) {
      const deadline = startDeadline(timeoutMs, signal);
      let failure: Failure;
      try {
        return await read(await this.#send(call, prepared, deadline.signal), deadline.stop);
      } catch (error) {
        deadline.stop();
        failure = error instanceof Failure ? error : new Failure(error);
      }
      inDoubt ||= failure.refusal === undefined;
      if (failure.isFinal || attempt >= this.#settings.attempts) throw failure.conclude(call, inDoubt);
      try {
        await sleep(Math.max(failure.retryAfterMs, pauseMs * (1 - Math.random() / 2)), undefined, { signal });
      } catch {
        throw new Failure(signal?.reason, failure.refusal).conclude(call, inDoubt);
      }
      pauseMs = Math.min(2 * pauseMs, longestPauseMs);
    }
  }

  /** Makes one attempt, and throws a `Failure` for any answer but a success. */
  async #send(call: Call, prepared: ReturnType<typeof prepare>, signal: AbortSignal): Promise<Response> {
    // A redirect is not followed, since it would turn a POST into a GET. With any choice but "error", fetch keeps
    // a copy of the whole upload in memory.
    const redirect = call.file === undefined ? "manual" : "error";
    const { response } = await this.#api.request(call.method as "post", call.path, {
      ...prepared,
      parseAs: "stream",
      fetch: async (request) => {
        const answer = await this.#settings.fetch(request, { signal, redirect, window: null });
        if (!answer.ok) throw await Failure.of(answer);
        return answer;
      },
    });
    return response;
  }
}

/** Turns a success into a call's result, and calls `done` when the body has ended. */
type Reader<Reply> = (response: Response, done: () => void) => Promise<Reply>;

/** Returns a signal that ends one attempt, when its time is up or the caller gives up. */
function startDeadline(timeoutMs: number, caller: AbortSignal | undefined) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(new Error(`no whole answer came in ${timeoutMs} ms`)), timeoutMs);
  timer.unref(); // A download that nobody reads must not keep the program alive.
  return {
    signal: caller ? AbortSignal.any([controller.signal, caller]) : controller.signal,
    stop: () => clearTimeout(timer),
  };
}

function within(name: string, value: number, least: number, most: number): number {
  if (!Number.isInteger(value) || value < least || value > most) {
    throw new RangeError(`${name} must be a whole number from ${least} to ${most}`);
  }
  return value;
}
