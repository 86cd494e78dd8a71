import assert from "node:assert/strict";
import { createHmac, randomBytes } from "node:crypto";
import { test } from "node:test";

import { readWebhook, verifyWebhook, WebhookError } from "@payloom/client";

const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;
const [secret, other] = [newSecret(), newSecret()];
const body = `{"id": "evt_1", "type": "payment.paid", "data": {"description": "Café"}}`;

function signed(body: string, secrets: string[], ageSeconds = 0) {
  const timestamp = String(Math.floor(Date.now() / 1000) - ageSeconds);
  const sign = (secret: string) =>
    createHmac("sha256", Buffer.from(secret.slice("whsec_".length), "base64"))
      .update(`evt_1.${timestamp}.${body}`)
      .digest("base64");
  const signature = secrets.map((secret) => `v1,${sign(secret)}`).join(" ");
  return { "Webhook-Id": "evt_1", "Webhook-Timestamp": timestamp, "Webhook-Signature": signature };
}

const request = (body: string, headers: Record<string, string>) =>
  new Request("http://127.0.0.1/hooks", { method: "POST", body, headers });

test("one matching secret is enough, on either side of a rotation", async () => {
  assert.equal((await readWebhook(request(body, signed(body, [other, secret])), secret)).id, "evt_1");
  assert.equal(verifyWebhook(body, signed(body, [secret]), [other, secret]).id, "evt_1");
});

test("only a fresh webhook with the right signature is read", async () => {
  const huge = JSON.stringify({ padding: "a".repeat(4 << 20) });
  for (const refused of [
    request(body, {}),
    request(body, signed(body, [other])),
    request(`${body} `, signed(body, [secret])),
    request(body, signed(body, [secret], 600)),
    request(body, signed(body, [secret], -600)),
    request(huge, signed(huge, [secret])),
  ]) {
    await assert.rejects(readWebhook(refused, secret), WebhookError);
  }
});

test("the receiver's own mistake is not blamed on the sender", async () => {
  for (const none of ["", []]) assert.throws(() => verifyWebhook(body, signed(body, [secret]), none), TypeError);
  assert.throws(() => verifyWebhook(JSON.parse(body), signed(body, [secret]), secret), /raw bytes/);
  const used = request(body, signed(body, [secret]));
  await used.text();
  await assert.rejects(readWebhook(used, secret), /read already/);
});
