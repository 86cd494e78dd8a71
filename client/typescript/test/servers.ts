import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { TestContext } from "node:test";

import { Payloom, type Settings } from "@payloom/client";

/** Serves on loopback until the test ends, and returns the address. */
export async function serve(t: TestContext, listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export type Answer = (response: ServerResponse) => void;

/** Returns a client of a server that gives these answers in turn, and then repeats the last. */
export async function scripted(t: TestContext, answers: Answer[], settings: Settings = {}) {
  const heard: { url: string | undefined; headers: IncomingMessage["headers"]; body: string }[] = [];
  const url = await serve(t, async (request, response) => {
    heard.push({ url: request.url, headers: request.headers, body: String(await buffer(request)) });
    answers[Math.min(heard.length, answers.length) - 1]?.(response);
  });
  return { heard, payloom: new Payloom(url, "secret", { attempts: 3, firstPauseMs: 1, ...settings }) };
}

/** Returns a client of the platform, through a proxy that passes every request on and loses every other answer. */
export async function lossy(t: TestContext) {
  let requests = 0;
  const url = await serve(t, async (request, response) => {
    const body = await buffer(request);
    const passed = ["authorization", "content-type", "idempotency-key"].filter((name) => name in request.headers);
    const answer = await fetch(`${process.env.PAYLOOM_URL}${request.url}`, {
      method: request.method ?? "GET",
      headers: passed.map((name) => [name, String(request.headers[name])]),
      body: body.length > 0 ? body : null,
    });
    const content = Buffer.from(await answer.arrayBuffer());
    if (++requests % 2 === 1) response.destroy();
    else response.writeHead(answer.status).end(content);
  });
  return { requests: () => requests, payloom: new Payloom(url, process.env.PAYLOOM_API_KEY, { firstPauseMs: 1 }) };
}

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}
