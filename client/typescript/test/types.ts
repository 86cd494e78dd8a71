// This file is only compiled. Each @ts-expect-error fails the compiler if its mistake is allowed.
import type { Event, EventType, NewHold, Order, Payloom, ProblemError, webhooks } from "@payloom/client";

export async function fieldsWithDefaultsAreOptional(payloom: Payloom) {
  const hold: NewHold = { from: "acc_1", to: "acc_2", amount: "1.00", currency: "USD" };
  await payloom.placeHold("key", { ...hold, expires_in: 60 });
  await payloom.rotateWebhookSecret("whe_1", {});
  await payloom.backtestRiskRule({ expression: "true" });
  // @ts-expect-error An amount is never a float.
  await payloom.placeHold("key", { ...hold, amount: 1.1 });
  // @ts-expect-error The key is required.
  await payloom.placeHold(hold);
  // @ts-expect-error No event has this type.
  payloom.listEvents({ type: "payment.payed" });
}

export function anEventsTypeNarrowsItsData(event: Event) {
  if (event.type === "payment.paid") event.data.amount_captured satisfies string;
  if (event.type === "refund.paid") event.data.payment satisfies string;
  if (event.type === "account.low_balance") event.data.available satisfies string;
  // @ts-expect-error A hold has no balance.
  if (event.type === "hold.held") event.data.balance;
  // @ts-expect-error No event has this type.
  if (event.type === "transfer.returned") return;
}

export function anOrdersKindNarrowsIt(order: Order) {
  if (order.kind === "payment") order.platform_fee satisfies string | undefined;
  if (order.kind === "payout") order.platform_fee?.to satisfies string | undefined;
  // @ts-expect-error A transfer has no channel.
  if (order.kind === "transfer") order.channel;
}

export function codesAreEnums(order: Order, error: ProblemError) {
  if (order.failure_code === "channel_declined" || order.attention?.reason === "overdue") return;
  // @ts-expect-error No order fails so.
  if (order.failure_code === "declined") return;
  // @ts-expect-error No problem has this code.
  if (error.code === "no_money") return;
}

export function aWebhooksBodyIsAnEvent(
  body: webhooks["event"]["post"]["requestBody"]["content"]["application/json"],
  name: EventType,
) {
  body satisfies Event;
  name satisfies Event["type"];
}
