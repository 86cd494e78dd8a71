"""What mypy must accept and refuse. It is not run. Under --strict, an ignore that silences nothing is an error."""

from typing import assert_type

from payloom import Client, types


def requests(client: Client) -> None:
    payment: types.NewPayment = {"amount": "1.00", "currency": "USD", "to": "acc_1"}  # expires_in is optional.
    assert_type(client.create_payment(payment, idempotency_key="order-1"), types.Payment)
    assert_type(next(client.list_refunds()), types.Refund)
    client.create_payment(payment)  # type: ignore[call-arg]
    client.list_payments(status="payed")  # type: ignore[arg-type]
    payment["amount"] = 1.1  # type: ignore[typeddict-item]


def unions(event: types.Event, order: types.Order) -> None:
    if event["type"] == "payment.paid":
        assert_type(event["data"], types.Payment)
    elif event["type"] == "account.created":
        assert_type(event["data"], types.Account)
    if order["kind"] == "transfer":
        assert_type(order, types.Transfer)
        order["amount_refunded"]  # type: ignore[typeddict-item]
    assert_type(order["failure_code"], types.FailureCode | None)
