"""What the client does when a server or the network misbehaves."""

import contextlib
import datetime
import decimal
import io
import math
import os
import pickle
import select
import socket
import threading
import unittest
from collections.abc import Callable
from unittest import mock

from payloom import Client, ProblemError, ReadError, UnknownOutcomeError, types
from servers import Request, serve

Step = Callable[[Request], None]
PAYMENT: types.NewPayment = {"amount": "1.00", "currency": "USD", "to": "acc_1"}
lose: Step = Request.hang_up


def reply(body: object, status: int = 200, **headers: str) -> Step:
    return lambda request: request.answer(status, body, {name.replace("_", "-"): v for name, v in headers.items()})


def problem(status: int, code: str, **headers: str) -> Step:
    return reply({"code": code, "detail": "why", "field": "amount", "request_id": "req_1"}, status, **headers)


def cut_short(content: bytes) -> Step:
    return reply(content, Content_Length="100", Connection="close")


class Calls(unittest.TestCase):
    def script(self, *steps: Step, timeout: float = 30, deadline: float | None = None) -> Client:
        """Returns a client of a server that answers with each step in turn, and then with the last."""
        self.seen: list[tuple[str, str | None, bytes]] = []
        self.ports: list[int] = []
        self.pauses: list[float] = []

        def respond(request: Request) -> None:
            self.seen.append((request.path, request.headers["Idempotency-Key"], request.body))
            self.ports.append(request.client_address[1])
            steps[min(len(self.seen), len(steps)) - 1](request)

        self.enterContext(mock.patch("time.sleep", self.pauses.append))
        self.url = serve(self, respond)
        return self.enterContext(Client(self.url, "key\n", timeout=timeout, deadline=deadline))

    def test_a_call_is_repeated_unchanged_and_waits_as_it_is_told(self) -> None:
        client = self.script(
            lose,
            problem(429, "rate_limited", Retry_After="7"),
            problem(503, "unavailable", Retry_After="9999"),
            cut_short(b"{}"),
            reply(b"<html>"),
            reply({"id": "pay_1"}),
        )
        self.assertEqual(client.cancel_payment("pay_1")["id"], "pay_1")
        self.assertEqual(self.seen, self.seen[:1] * 6)
        self.assertTrue(self.seen[0][1])
        self.assertEqual(self.pauses[1:3], [7, 30])
        self.assertTrue(0.125 <= self.pauses[0] <= 0.25 and 2 <= self.pauses[4] <= 4, self.pauses)

    def test_the_error_says_whether_money_may_have_moved(self) -> None:
        cases: list[tuple[list[Step], type[Exception], int]] = [
            ([problem(422, "insufficient_funds")], ProblemError, 1),
            ([problem(429, "rate_limited")], ProblemError, 6),
            ([reply(b"", 307, Location="/elsewhere")], ProblemError, 1),
            ([lose, problem(422, "insufficient_funds")], ProblemError, 2),
            ([lose], UnknownOutcomeError, 6),
            ([problem(500, "internal_error")], UnknownOutcomeError, 6),
            ([lose, problem(401, "unauthorized")], UnknownOutcomeError, 2),
            ([lose, problem(429, "rate_limited")], UnknownOutcomeError, 6),
            ([lose, reply(b"a proxy's page", 409)], UnknownOutcomeError, 2),
        ]
        for number, (steps, error, attempts) in enumerate(cases):
            with self.subTest(number):
                with self.assertRaises(error) as caught:
                    self.script(*steps).create_payment(PAYMENT, idempotency_key="order-1")
                self.assertEqual(len(self.seen), attempts)
                self.assertEqual(vars(pickle.loads(pickle.dumps(caught.exception))), vars(caught.exception))
                if isinstance(caught.exception, UnknownOutcomeError):
                    self.assertEqual(caught.exception.idempotency_key, "order-1")

    def test_a_read_is_never_in_doubt(self) -> None:
        self.assertRaises(ReadError, self.script(lose).get_payment, "pay_1")
        self.assertRaises(ProblemError, self.script(lose, problem(404, "not_found")).get_payment, "pay_1")

    def test_an_answer_that_trickles_is_cut_off(self) -> None:
        def trickle(request: Request) -> None:
            request.hang_up()
            with contextlib.suppress(OSError):
                request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n{}")
                for _ in range(1000):
                    request.wfile.write(b" ")
                    threading.Event().wait(0.01)

        with self.assertRaisesRegex(ReadError, "in time|timed out"):
            self.script(trickle, timeout=0.05).get_payment("pay_1")

    def test_no_pause_outlasts_the_deadline(self) -> None:
        client = self.script(problem(503, "unavailable", Retry_After="30"), deadline=20)
        self.assertRaises(UnknownOutcomeError, client.cancel_payment, "pay_1")
        self.assertEqual(self.pauses, [])

    def test_a_connection_is_kept_but_not_across_a_fork(self) -> None:
        client = self.script(reply({}))
        client.get_switches()
        client.get_switches()
        with mock.patch("os.getpid", return_value=os.getpid() + 1):
            client.get_switches()
        self.assertEqual([port == self.ports[0] for port in self.ports], [True, True, False])

    def test_a_connection_that_the_server_has_closed_raises_no_doubt(self) -> None:
        def answer_and_close(request: Request) -> None:
            request.answer(200, {})
            request.connection.shutdown(socket.SHUT_RDWR)

        client = self.script(answer_and_close, problem(400, "invalid_request"))
        client.get_switches()
        select.select([client._connections._idle[0][0].sock], [], [], 30)
        self.assertRaises(ProblemError, client.cancel_payment, "pay_1")

    def test_https_goes_through_the_proxy_of_the_environment(self) -> None:
        self.script(reply(b"", 403))
        server = serve(self, lose).removeprefix("http://")
        with mock.patch.dict(os.environ, {"https_proxy": self.url}, clear=True):
            self.assertRaises(ReadError, Client(f"https://{server}", "key", attempts=1).get_switches)
        self.assertEqual(self.seen, [(server, None, b"")])

    def test_arguments_are_encoded_exactly(self) -> None:
        client = self.script(reply({}))
        noon = datetime.datetime(2026, 3, 31, 12, tzinfo=datetime.timezone(datetime.timedelta(hours=2)))
        client.get_payment("a/b?c")
        client.list_payments_page(since=noon, needs_attention=False, metadata={"a&b": "é"})
        client.get_activity(from_=noon.date())
        client.create_payment({**PAYMENT, "amount": decimal.Decimal("1E+2")}, idempotency_key="k")
        self.assertEqual(self.seen[0][0], "/v1/payments/a%2Fb%3Fc")
        self.assertCountEqual(
            self.seen[1][0].partition("?")[2].split("&"),
            ["since=2026-03-31T10%3A00%3A00%2B00%3A00", "needs_attention=false", "metadata%5Ba%26b%5D=%C3%A9"],
        )
        self.assertEqual(self.seen[2][0], "/v1/reports/activity?from=2026-03-31")
        self.assertIn(b'"amount":"100"', self.seen[3][2])

    def test_bad_input_is_refused_before_anything_is_sent(self) -> None:
        client = self.script(reply({}))
        for key in ["", " a", "a\r\nb"]:
            self.assertRaisesRegex(ValueError, "idempotency key", client.create_payment, PAYMENT, idempotency_key=key)
        for url in ["127.0.0.1:8080", "ftp://127.0.0.1", self.url + "?a", "http://me:secret@127.0.0.1"]:
            self.assertRaisesRegex(ValueError, "with its scheme", Client, url, "key")
        self.assertRaisesRegex(ValueError, "API key", Client, self.url, " ")
        self.assertRaisesRegex(ValueError, "timeout", Client, self.url, "key", timeout=math.inf)
        self.assertRaisesRegex(ValueError, "id cannot be", client.get_payment, "")
        self.assertRaisesRegex(ValueError, "time zone", client.list_events_page, since=datetime.datetime(2026, 1, 1))
        self.assertRaisesRegex(TypeError, "'rb'", client.check_orders, io.StringIO("text"))
        self.assertEqual(self.seen, [])

    def test_an_upload_is_sent_whole_each_time(self) -> None:
        content = bytes(range(256)) * 1000
        self.script(lose, reply({})).check_orders(io.BytesIO(content))
        self.assertEqual([body for _, _, body in self.seen], [content, content])

    def test_a_download_is_repeated_only_until_it_has_begun(self) -> None:
        file = io.BytesIO()
        with self.assertRaisesRegex(ReadError, "96 bytes early"):
            self.script(lose, cut_short(b"half")).export_journal(into=file)
        self.assertEqual((len(self.seen), file.getvalue()), (2, b"half"))

    def test_a_list_that_does_not_advance_ends(self) -> None:
        client = self.script(reply({"data": [{}], "has_more": True, "next_cursor": "same"}))
        with self.assertRaisesRegex(ReadError, "does not advance"):
            list(client.list_accounts())
