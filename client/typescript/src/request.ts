import type { CallOptions, IdempotencyKey, Upload, WaitOptions } from "./options.js";
import type { paths } from "./schema.gen.js";

type Query = Record<string, string | number | boolean | Date | Record<string, string> | undefined>;

/** One request, over all its attempts. Each is safe to repeat: it has a key, or it changes nothing. */
export interface Call {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: keyof paths;
  ids?: Record<string, string>;
  query?: Query;
  key?: IdempotencyKey;
  body?: object;
  file?: Upload;
}

/** The options of any call. */
export type Options = CallOptions & WaitOptions;

/** Returns what openapi-fetch makes a call's request of. It throws a `TypeError` for a call that cannot be sent. */
export function prepare(call: Call, options: Options) {
  for (const [name, value] of Object.entries(call.ids ?? {})) {
    // A URL drops such a segment, and the request would go to another route.
    if (!value || value === "." || value === "..") throw new TypeError(`the ${name} cannot be ${JSON.stringify(value)}`);
  }
  const headers: Record<string, string> = {};
  if ("key" in call) {
    if (!fitsHeader(call.key)) {
      throw new TypeError("the idempotency key must be a text with no control character, and no space at either end");
    }
    // A header has a character for each byte. In UTF-8, the key is the same as it is from any other client.
    headers["Idempotency-Key"] = Buffer.from(call.key).toString("latin1");
  }
  if (options.async) headers["Prefer"] = "respond-async";
  if (call.file !== undefined) headers["Content-Type"] = "application/octet-stream";

  // These are fixed now, so that every attempt is the same even if the caller changes its objects meanwhile.
  const body = call.file ?? JSON.stringify(call.body);
  const query = encodeQuery(call.query ?? {});
  return { headers, params: { path: { ...call.ids } }, body, bodySerializer: () => body, querySerializer: () => query };
}

/** openapi-fetch's own serializer leaves the keys of `metadata` unescaped. */
function encodeQuery(query: Query): string {
  const encoded = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value === undefined || value === null) continue;
    if (value instanceof Date) {
      encoded.set(name, value.toISOString());
    } else if (typeof value === "object") {
      for (const [key, text] of Object.entries(value)) encoded.set(`${name}[${key}]`, text);
    } else {
      encoded.set(name, String(value));
    }
  }
  return encoded.toString();
}

/** Tells whether a value arrives in a header as it was given. */
export function fitsHeader(value: unknown): value is string {
  return typeof value === "string" && value !== "" && value === value.trim() && !/[\p{Cc}\p{Cs}]/u.test(value);
}
