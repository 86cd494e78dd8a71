import { Webhook } from "standardwebhooks";

import { readBody } from "./body.js";
import { messageOf, WebhookError } from "./errors.js";
import type { Event } from "./types.gen.js";

const maxWebhookBytes = 4 << 20;

/** A request's headers, as `fetch` or `node:http` gives them. */
export type WebhookHeaders = Headers | Record<string, string | string[] | undefined>;

/** A request whose body has not been read, as `fetch` or `node:http` gives it. */
export type WebhookRequest = Request | (AsyncIterable<Uint8Array> & { headers: WebhookHeaders });

/**
 * Returns the event in a request of at most 4 MiB, if it was signed in the last five minutes with the endpoint's
 * secret, or with any one of several. Otherwise it throws a `WebhookError`.
 *
 * Events may come twice and out of order: keep the highest `version` of each object.
 */
export async function readWebhook(request: WebhookRequest, secret: string | readonly string[]): Promise<Event> {
  if ("bodyUsed" in request ? request.bodyUsed : "readableEnded" in request && request.readableEnded) {
    throw new TypeError("the request's body has been read already: pass its raw bytes to verifyWebhook");
  }
  const body = await readBody(Symbol.asyncIterator in request ? request : request.body, maxWebhookBytes).catch(refuse);
  return verifyWebhook(body, request.headers, secret);
}

/** Is `readWebhook` for a body that has been read already. The body must be exactly as it came, and not parsed. */
export function verifyWebhook(
  body: Uint8Array | string,
  headers: WebhookHeaders,
  secret: string | readonly string[],
): Event {
  const verifiers = [secret].flat().map(verifierOf);
  if (verifiers.length === 0) throw new TypeError("there is no secret to check the webhook with");
  if (typeof body !== "string" && !(body instanceof Uint8Array)) {
    throw new TypeError("the body must be the request's raw bytes, and not parsed JSON");
  }
  if (Buffer.byteLength(body) > maxWebhookBytes) refuse(new RangeError(`the body is over ${maxWebhookBytes} bytes`));

  const entries = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  const plain = Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), [value].flat().join(" ")]));
  let fault: unknown;
  for (const verifier of verifiers) {
    try {
      return verifier.verify(body, plain) as Event;
    } catch (error) {
      fault = error;
    }
  }
  return refuse(fault);
}

function verifierOf(secret: string): Webhook {
  try {
    return new Webhook(secret);
  } catch (cause) {
    throw new TypeError("the secret must be the one that creating the endpoint gave", { cause });
  }
}

function refuse(cause: unknown): never {
  throw new WebhookError(`the webhook is refused: ${messageOf(cause)}`, { cause });
}
