// These tests need a running `payloom up`, the variables of its `env` file, and the program in PAYLOOM or on PATH.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { openAsBlob } from "node:fs";
import { writeFile } from "node:fs/promises";
import { test } from "node:test";

import { newIdempotencyKey, Payloom, readWebhook } from "@payloom/client";

import { collect, lossy, serve } from "./servers.js";

const direct = new Payloom(process.env.PAYLOOM_URL, process.env.PAYLOOM_API_KEY);
const currency = "USD";

async function open(type: "wallet" | "asset" = "wallet"): Promise<string> {
  return (await direct.openAccount(newIdempotencyKey(), { currency, type })).id;
}

test("money moves once although every first answer is lost", async (t) => {
  const { payloom, requests } = await lossy(t);
  const [bank, alice, bob] = [await open("asset"), await open(), await open()];
  const postings = [{ from: bank, to: alice, amount: "10.00", currency }];
  await payloom.postTransaction(newIdempotencyKey(), { postings });
  const hold = await payloom.placeHold(newIdempotencyKey(), { from: alice, to: bob, amount: "3.00", currency });
  await payloom.captureHold(hold.id, newIdempotencyKey());
  await assert.rejects(payloom.placeHold(newIdempotencyKey(), { from: alice, to: bob, amount: "7.01", currency }), {
    name: "ProblemError",
    status: 422,
    code: "insufficient_funds",
    requestId: /^req_/,
  });
  const entries = await collect(payloom.listEntries(alice, { limit: 1 }));
  assert.deepEqual(entries.map((entry) => entry.balance_after).sort(), ["10.00", "7.00"]);
  assert.equal((await direct.getAccount(bob)).balance, "3.00");
  assert.ok(requests() >= 12, "each request was sent twice");
});

test("a bad field is named, and metadata is found by any key", async () => {
  await assert.rejects(direct.openAccount(newIdempotencyKey(), { currency: "?" }), { field: "currency" });
  const metadata = { "a&b=c": newIdempotencyKey() };
  const account = await direct.openAccount(`clé-${newIdempotencyKey()}`, { currency, metadata });
  assert.deepEqual(await collect(direct.listAccounts({ metadata })), [account]);
});

test("a file goes up from disk and comes back whole", async (t) => {
  const { payloom } = await lossy(t);
  const reference = newIdempotencyKey();
  await writeFile("orders.csv", `reference,amount,currency\n${reference},5.00,USD\n`);
  const check = await payloom.checkOrders({ file_name: "orders.csv" }, await openAsBlob("orders.csv"));
  assert.equal(check.orders, 1);
  const findings = await payloom.exportOrderFindings(check.id, { kind: "order_without_money" });
  assert.match(await findings.text(), new RegExp(reference));
});

test("the platform's webhook passes with the old secret and the new, in a rotation", { timeout: 60_000 }, async (t) => {
  const to = await open();
  const received = new EventEmitter();
  const url = await serve(t, async (request, response) => {
    const { headers } = request;
    const body = Buffer.concat(await collect<Buffer>(request));
    response.end();
    if (body.includes(to)) received.emit("webhook", () => new Request(url, {
      method: "POST", body, headers: Object.entries(headers).map(([name, value]) => [name, String(value)]),
    }));
  });
  const endpoint = await direct.createWebhookEndpoint({ url, events: ["payment.paid"] });
  t.after(() => direct.deleteWebhookEndpoint(endpoint.id));
  const rotated = await direct.rotateWebhookSecret(endpoint.id);
  const arrival = once(received, "webhook");
  const payment = await direct.createPayment(newIdempotencyKey(), {
    amount: "24.00", currency, to, channel: "sandbox", channel_options: { scenario: "succeed" },
  });

  const [request] = await arrival;
  for (const secret of [endpoint.secret, rotated.secret]) {
    const event = await readWebhook(request(), secret ?? "");
    assert.ok(event.type === "payment.paid");
    assert.deepEqual([event.data.id, event.data.amount_captured], [payment.id, "24.00"]);
  }
});

test("what `payloom listen` forwards passes the check", { timeout: 60_000 }, async (t) => {
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const [latest] = (await direct.listEventsPage({ limit: 1 })).data;
  assert.ok(latest);
  const account = await open();
  const received = new EventEmitter();
  const url = await serve(t, async (request, response) => {
    const event = await readWebhook(request, secret);
    response.end();
    if (event.type === "account.created") received.emit(event.data.id);
  });
  const flags = ["--forward-to", url, "--secret", secret, "--after", latest.id];
  const listener = spawn(process.env.PAYLOOM ?? "payloom", ["listen", ...flags], { stdio: "ignore" });
  t.after(() => listener.kill());
  await once(received, account);
});
