/** Reads a body whole, and throws a `RangeError` as soon as it is over the limit. */
export async function readBody(body: AsyncIterable<Uint8Array> | null, maxBytes: number): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.byteLength;
    if (size > maxBytes) throw new RangeError(`the body is over ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Reads a body that must be a JSON object. */
export async function readObject(body: AsyncIterable<Uint8Array> | null, maxBytes: number): Promise<object> {
  const value: unknown = JSON.parse(new TextDecoder().decode(await readBody(body, maxBytes)));
  if (typeof value !== "object" || value === null) throw new SyntaxError("the body is not a JSON object");
  return value;
}
