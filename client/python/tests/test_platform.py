"""The client against a running `payloom up`."""

import concurrent.futures
import decimal
import http.client
import io
import os
import queue
import subprocess
import typing
import unittest
from collections.abc import Mapping

from payloom import Client, ProblemError, UnknownOutcomeError, new_idempotency_key, read_webhook, types
from servers import Request, serve

URL, API_KEY = os.environ["PAYLOOM_URL"], os.environ["PAYLOOM_API_KEY"]
PATIENCE = 60


class Platform(unittest.TestCase):
    def setUp(self) -> None:
        self.client = self.enterContext(Client(URL, API_KEY))
        self.owner = new_idempotency_key()
        self.wallet = self.open_account()
        self.cash = self.open_account("asset")

    def open_account(self, kind: types.AccountType = "wallet") -> str:
        account: types.NewAccount = {"currency": "USD", "owner": self.owner, "type": kind}
        return self.client.open_account(account, idempotency_key=new_idempotency_key())["id"]

    def deposit(self, amount: types.Decimal = "5.00") -> types.NewTransaction:
        return {"postings": [{"from": self.cash, "to": self.wallet, "amount": amount, "currency": "USD"}]}

    def balance(self) -> str:
        return self.client.get_account(self.wallet)["balance"]

    def behind_a_proxy_that_loses(self, answers: int) -> Client:
        """Each request reaches Payloom, but the first answers do not come back."""
        losses = iter(range(answers))

        def relay(request: Request) -> None:
            upstream = http.client.HTTPConnection(URL.removeprefix("http://"), timeout=PATIENCE)
            upstream.request(request.command, request.path, request.body, dict(request.headers))
            response = upstream.getresponse()
            content = response.read()
            upstream.close()
            if next(losses, None) is None:
                request.answer(response.status, content)
            else:
                request.hang_up()

        return self.enterContext(Client(serve(self, relay), API_KEY, first_pause=0.001))

    def handler(self) -> tuple[str, queue.Queue[tuple[bytes, dict[str, str]]]]:
        received: queue.Queue[tuple[bytes, dict[str, str]]] = queue.Queue()

        def receive(request: Request) -> None:
            received.put((request.body, dict(request.headers)))
            request.answer(200, b"")

        return serve(self, receive), received

    def assert_fits(self, value: Mapping[str, object], shape: type) -> None:
        self.assertLessEqual(getattr(shape, "__required_keys__"), value.keys())
        self.assertLessEqual(value.keys(), typing.get_type_hints(shape).keys())

    def test_money_moves_once_however_many_answers_are_lost(self) -> None:
        self.behind_a_proxy_that_loses(3).post_transaction(self.deposit(), idempotency_key=new_idempotency_key())
        self.assertEqual(self.balance(), "5.00")

        with self.assertRaises(UnknownOutcomeError) as caught:
            self.behind_a_proxy_that_loses(6).post_transaction(self.deposit(), idempotency_key=self.owner + " é")
        self.assertEqual(self.balance(), "10.00")
        self.client.post_transaction(self.deposit(), idempotency_key=caught.exception.idempotency_key or "")
        self.assertEqual(self.balance(), "10.00")

    def test_a_decline_is_known_even_after_a_lost_answer(self) -> None:
        with self.assertRaises(ProblemError) as caught:
            self.behind_a_proxy_that_loses(1).post_transaction(
                {"postings": [{"from": self.wallet, "to": self.cash, "amount": 1, "currency": "USD"}]},
                idempotency_key=new_idempotency_key(),
            )
        self.assertEqual((caught.exception.status, caught.exception.code), (422, "insufficient_funds"))
        self.assertRegex(str(caught.exception), r"\(req_\w+\)$")

    def test_threads_share_a_client_and_a_list_has_every_page(self) -> None:
        def post(cents: int) -> str:
            body = self.deposit(decimal.Decimal(cents).scaleb(-2))
            return self.client.post_transaction(body, idempotency_key=new_idempotency_key())["id"]

        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            posted = list(pool.map(post, range(1, 25)))
        self.assertCountEqual([each["id"] for each in self.client.list_transactions(owner=self.owner, limit=5)], posted)
        self.assertEqual(self.balance(), "3.00")

    def test_replies_have_the_fields_of_their_types(self) -> None:
        payment = self.client.create_payment(
            {"amount": "2.00", "currency": "USD", "to": self.wallet}, idempotency_key=new_idempotency_key(), wait=False
        )
        self.assert_fits(payment, types.Payment)
        self.assert_fits(self.client.update_account(self.wallet, {"name": "Ré"}), types.Account)
        self.assertEqual(self.client.freeze_account(self.cash)["status"], "frozen")

    def test_files_go_up_and_come_down(self) -> None:
        findings = io.BytesIO()
        orders = io.BytesIO(f"reference,amount,currency\n{self.owner},1.00,USD\n".encode())
        self.client.export_order_check(orders, into=findings)
        self.assertIn(self.owner.encode(), findings.getvalue())

    def test_an_upload_that_is_refused_at_once_is_a_problem(self) -> None:
        with Client(URL, "wrong") as stranger, self.assertRaises(ProblemError) as caught:
            stranger.check_orders(io.BytesIO(bytes(32 << 20)))
        self.assertEqual(caught.exception.code, "unauthorized")

    def test_a_webhook_passes_under_both_secrets_of_a_rotation(self) -> None:
        url, received = self.handler()
        endpoint = self.client.create_webhook_endpoint({"url": url, "events": ["account.created"]})
        self.addCleanup(self.client.delete_webhook_endpoint, endpoint["id"])
        rotated = self.client.rotate_webhook_secret(endpoint["id"])
        account = self.open_account()
        body, headers = received.get(timeout=PATIENCE)
        for secret in (endpoint["secret"], rotated["secret"]):
            self.assertEqual(read_webhook(body, headers, secret)["data"]["id"], account)

    def test_listen_sends_what_an_endpoint_gets(self) -> None:
        (url, forwarded), (endpoint_url, delivered) = self.handler(), self.handler()
        endpoint = self.client.create_webhook_endpoint({"url": endpoint_url, "events": ["transaction.*"]})
        self.addCleanup(self.client.delete_webhook_endpoint, endpoint["id"])
        listen = [os.environ["PAYLOOM"], "listen", "--forward-to", url, "--events", "transaction.*"]
        secret = subprocess.check_output([*listen, "--print-secret"], text=True)
        process = self.enterContext(subprocess.Popen(listen, stdout=subprocess.PIPE, text=True))
        self.addCleanup(process.terminate)
        assert process.stdout
        self.assertIn(secret, process.stdout.readline())

        self.open_account()
        posted = self.client.post_transaction(self.deposit(), idempotency_key=new_idempotency_key())
        event = read_webhook(*forwarded.get(timeout=PATIENCE), secret)
        self.assertEqual(event["data"]["id"], posted["id"])
        self.assertEqual(event, read_webhook(*delivered.get(timeout=PATIENCE), endpoint["secret"]))
