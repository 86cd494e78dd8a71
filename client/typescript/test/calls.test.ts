import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import { Payloom, PayloomError, ProblemError, UnknownOutcomeError } from "@payloom/client";

import { type Answer, collect, scripted } from "./servers.js";

const says = (status: number, body: string, headers = {}): Answer => (r) => r.writeHead(status, headers).end(body);
const refuses = (status: number, headers = {}) => says(status, `{"code": "some_code", "detail": "no"}`, headers);
const hangsUp: Answer = (r) => r.destroy();
const breaksOff: Answer = (r) => r.writeHead(200, { "Content-Length": 100 }).write(`{"id"`, () => r.destroy());
const stalls: Answer = (r) => r.writeHead(200).write(`{"id"`);
const keepsSilent: Answer = () => {};
const pays = says(201, `{"id": "pay_1", "a_later_field": 1}`);
const payment = { amount: "1.10", currency: "USD", to: "acc_1" };

async function outcomeOf(call: Promise<unknown>): Promise<string> {
  try {
    await call;
    return "done";
  } catch (error) {
    if (error instanceof ProblemError) return `refused ${error.status}`;
    assert.ok(error instanceof PayloomError, String(error));
    assert.ok(!(error.cause instanceof ProblemError), "a problem would say that nothing moved");
    return error instanceof UnknownOutcomeError ? `unknown ${error.key}` : "failed";
  }
}

const cases: [name: string, answers: Answer[], attempts: number, outcome: string][] = [
  ["a lost answer", [hangsUp, pays], 2, "done"],
  ["half an answer", [breaksOff, pays], 2, "done"],
  ["an empty answer", [says(200, ""), pays], 2, "done"],
  ["overload", [refuses(503), refuses(429), pays], 3, "done"],
  ["a decline", [refuses(422)], 1, "refused 422"],
  ["a bad request", [refuses(400)], 1, "refused 400"],
  ["a redirect", [says(301, "", { Location: "/elsewhere" })], 1, "refused 301"],
  ["a limit that stays", [refuses(429)], 3, "refused 429"],
  ["a server that stays down", [refuses(500)], 3, "unknown k"],
  ["a proxy's page", [says(502, "<html>")], 3, "unknown k"],
  ["a lost answer, then a limit", [hangsUp, refuses(429)], 3, "unknown k"],
  ["a lost answer, then a revoked key", [hangsUp, refuses(401)], 2, "unknown k"],
  ["a lost answer, then a proxy's 409", [hangsUp, says(409, "<html>")], 2, "unknown k"],
  ["a lost answer, then a decline", [hangsUp, refuses(422)], 2, "refused 422"],
];
for (const [name, answers, attempts, outcome] of cases) {
  test(`after ${name}, a call is ${outcome}`, async (t) => {
    const { payloom, heard } = await scripted(t, answers);
    const body = { ...payment };
    const call = payloom.createPayment("k", body);
    body.amount = "9.99";
    assert.equal(await outcomeOf(call), outcome);
    assert.deepEqual(
      heard.map(({ url, headers, body }) => [url, headers["idempotency-key"], body]),
      Array(attempts).fill(["/v1/payments", "k", JSON.stringify(payment)]),
    );
  });
}

test("a read is never in doubt", async (t) => {
  const { payloom } = await scripted(t, [hangsUp, refuses(404), refuses(500)]);
  assert.equal(await outcomeOf(payloom.getPayment("pay_1")), "refused 404");
  assert.equal(await outcomeOf(payloom.getPayment("pay_1")), "failed");
});

test("a call with no key of its own keeps one random key", async (t) => {
  const { payloom, heard } = await scripted(t, [hangsUp, pays]);
  await payloom.cancelPayment("pay_1", {}, { key: "" });
  await payloom.cancelPayment("pay_1");
  await payloom.cancelPayment("pay_1", {}, { key: "mine" });
  const [first, repeat, second, own] = heard.map(({ headers }) => headers["idempotency-key"]);
  assert.ok(first && second && first !== second);
  assert.deepEqual([repeat, own], [first, "mine"]);
});

test("only an async call asks not to wait", async (t) => {
  const { payloom, heard } = await scripted(t, [pays]);
  await payloom.createPayment("k", payment);
  await payloom.createPayment("k", payment, { async: true });
  assert.deepEqual(heard.map(({ headers }) => headers.prefer), [undefined, "respond-async"]);
});

test("Retry-After is waited out, unless the caller gives up", async (t) => {
  const answered = new AbortController();
  const { payloom, heard } = await scripted(t, [refuses(429, { "Retry-After": "30" })], {
    fetch: (request, init) => fetch(request, init).finally(() => setTimeout(() => answered.abort(), 200)),
  });
  assert.equal(await outcomeOf(payloom.createPayment("k", payment, { signal: answered.signal })), "refused 429");
  assert.equal(await outcomeOf(payloom.createPayment("k", payment, { signal: answered.signal })), "failed");
  assert.equal(heard.length, 1);
});

test("a silent or stalling server is given up on", async (t) => {
  const { payloom } = await scripted(t, [keepsSilent, stalls], { timeoutMs: 100 });
  await assert.rejects(payloom.createPayment("k", payment), { name: "UnknownOutcomeError", message: /in 100 ms/ });
});

test("giving up on a request that was sent leaves a doubt", async (t) => {
  const caller = new AbortController();
  const { payloom, heard } = await scripted(t, [() => caller.abort()]);
  assert.equal(await outcomeOf(payloom.createPayment("k", payment, { signal: caller.signal })), "unknown k");
  assert.equal(heard.length, 1);
});

test("an upload starts again, and a download that breaks off says so", async (t) => {
  const { payloom, heard } = await scripted(t, [hangsUp, pays, refuses(503), breaksOff]);
  await payloom.uploadStatement({ channel: "bank" }, new Blob(["a,b"]));
  assert.deepEqual(heard.map(({ body }) => body), ["a,b", "a,b"]);
  await assert.rejects((await payloom.exportStatement("acc_1")).text());
  assert.equal(heard.length, 4);
});

test("text stays text in paths, queries and headers", async (t) => {
  const { payloom, heard } = await scripted(t, [pays]);
  await payloom.getPayment("../keys?a#$&");
  await payloom.listPaymentsPage({ reference: "a&b", metadata: { "c&limit=1#": "d+e" } });
  await payloom.createPayment("订单-é", payment);
  assert.equal(heard[0]?.url, "/v1/payments/..%2Fkeys%3Fa%23%24%26");
  const query = new URLSearchParams(heard[1]?.url?.split("?")[1]);
  assert.deepEqual([...query], [["reference", "a&b"], ["metadata[c&limit=1#]", "d+e"]]);
  assert.equal(Buffer.from(String(heard[2]?.headers["idempotency-key"]), "latin1").toString(), "订单-é");

  for (const id of ["", ".", ".."]) await assert.rejects(payloom.cancelPayment(id), TypeError);
  for (const key of ["", "k ", "k\r\nA: b"]) await assert.rejects(payloom.createPayment(key, payment), TypeError);
  assert.equal(heard.length, 3);
});

test("a list that does not advance is an error", async (t) => {
  const { payloom, heard } = await scripted(t, [says(200, `{"data": [{}], "has_more": true, "next_cursor": "c"}`)]);
  await assert.rejects(collect(payloom.listPayments()), /does not advance/);
  assert.equal(heard.length, 2);
});

test("a bad address, key or setting is explained, and the key is never shown", () => {
  const url = "http://127.0.0.1:8080";
  for (const bad of [undefined, "127.0.0.1:8080", "ftp://a", "http://", `${url}?a`, "http://user:password@a"]) {
    assert.throws(() => new Payloom(bad, "key"), /must be the server's address/);
  }
  for (const bad of [undefined, " ", "a\nb"]) assert.throws(() => new Payloom(url, bad), /keys create/);
  assert.throws(() => new Payloom(url, "key", { attempts: NaN }), /attempts must be/);
  assert.doesNotMatch(inspect(new Payloom(url, "the-key\n"), { depth: null, showHidden: true }), /the-key/);
});
