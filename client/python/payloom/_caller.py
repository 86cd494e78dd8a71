"""Makes calls: when one is repeated, and what its failure says about the money."""

import http.client
import json
import math
import random
import re
import ssl
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Self, TypeVar

from ._connections import BLOCK_SIZE, Connections
from ._errors import PayloomError, ProblemError, ReadError, UnknownOutcomeError
from ._request import Call, header_value

FILE_SECONDS = 30 * 60
LONGEST_PAUSE = 30
MAX_REPLY_SIZE = 64 << 20
MAX_PROBLEM_SIZE = 64 << 10

Reply = TypeVar("Reply")


@dataclass
class Failure:
    """How an attempt went wrong."""

    reason: str
    cause: Exception | None = None
    refusal: ProblemError | None = None  # if this attempt is known to have moved nothing
    final: bool = False
    retry_after: float = 0


class Caller:
    """What all of the client's methods share."""

    def __init__(
        self,
        url: str,
        api_key: str,
        *,
        attempts: int = 6,
        first_pause: float = 0.25,
        timeout: float = 30,
        deadline: float | None = None,
        ssl_context: ssl.SSLContext | None = None,
    ) -> None:
        """
        :param attempts: How often a call is tried at most.
        :param first_pause: The longest wait in seconds before the second attempt. It then doubles.
        :param timeout: The seconds for each attempt. An upload or a download has 30 minutes.
        :param deadline: The seconds for a whole call, with all its attempts and pauses.
        :param ssl_context: Whom to trust, if not the system's certificate authorities.
        """
        if attempts < 1 or first_pause < 0 or not 0 < timeout < math.inf or (deadline is not None and deadline <= 0):
            raise ValueError("attempts, timeout and deadline must be above zero, and first_pause not below it")
        self._connections = Connections(url, ssl_context)
        self._headers = {
            # A key that is read from a file ends in a line break.
            "Authorization": b"Bearer " + header_value("the API key", api_key.strip()),
            "User-Agent": b"payloom-python",
        }
        self._attempts = attempts
        self._first_pause = first_pause
        self._timeout = timeout
        self._deadline = deadline or math.inf

    def close(self) -> None:
        """Closes the idle connections. A later call opens a new one."""
        self._connections.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _fetch(self, call: Call) -> object:
        return self._repeat(call, FILE_SECONDS if call.uploads else self._timeout, _read_reply, lambda: True)

    def _download(self, call: Call, into: IO[bytes]) -> None:
        begun = False

        def copy(response: http.client.HTTPResponse) -> None:
            nonlocal begun
            for block in _blocks(response):
                begun = True
                into.write(block)

        self._repeat(call, FILE_SECONDS, copy, lambda: not begun)

    def _repeat(
        self,
        call: Call,
        timeout: float,
        read: Callable[[http.client.HTTPResponse], Reply],
        can_repeat: Callable[[], bool],
    ) -> Reply:
        deadline = time.monotonic() + self._deadline
        attempts_left, pause, in_doubt = self._attempts, self._first_pause, False
        while True:
            outcome = self._attempt(call, min(timeout, max(deadline - time.monotonic(), 0.001)), read)
            if not isinstance(outcome, Failure):
                return outcome
            in_doubt = in_doubt or outcome.refusal is None
            attempts_left -= 1
            wait = max(outcome.retry_after, random.uniform(pause / 2, pause))
            if outcome.final or attempts_left <= 0 or not can_repeat() or time.monotonic() + wait >= deadline:
                raise _conclude(call, outcome, in_doubt) from outcome.cause
            time.sleep(wait)
            pause = min(2 * pause, LONGEST_PAUSE)

    def _attempt(
        self, call: Call, seconds: float, read: Callable[[http.client.HTTPResponse], Reply]
    ) -> Reply | Failure:
        headers, content = self._headers | call.headers, call.content()
        try:
            with self._connections.exchange(call.method, call.target, headers, content, seconds) as response:
                return read(response) if response.status < 300 else _failure_of(response)
        except (OSError, http.client.HTTPException) as error:
            return Failure(str(error) or type(error).__name__, cause=error)


def _conclude(call: Call, last: Failure, in_doubt: bool) -> PayloomError:
    """Gives the call's error.

    After an attempt that is in doubt, only an answer that the server keeps under the key settles the matter.
    A 401 or a 429 speaks of its own attempt alone.
    """
    reads = call.method == "GET"
    if refusal := last.refusal:
        kept = refusal.code is not None and refusal.status in (409, 422)
        if reads or kept or not in_doubt:
            return refusal
    return ReadError(last.reason) if reads else UnknownOutcomeError(call.key, last.reason)


def _failure_of(response: http.client.HTTPResponse) -> Failure:
    problem = _read_problem(response)
    refused = problem.status < 500
    seconds = response.getheader("Retry-After", "")
    return Failure(
        str(problem),
        refusal=problem if refused else None,
        final=refused and problem.status != 429,
        retry_after=min(int(seconds), LONGEST_PAUSE) if re.fullmatch("[0-9]{1,9}", seconds) else 0,
    )


def _read_problem(response: http.client.HTTPResponse) -> ProblemError:
    try:
        fields = json.loads(_read_all(response, MAX_PROBLEM_SIZE))
        code, detail = fields["code"], fields["detail"]
        return ProblemError(response.status, code, detail, fields.get("field"), fields.get("request_id"))
    except (ValueError, KeyError, TypeError):
        return ProblemError(response.status, None, "the answer is not Payloom's: check the URL and any proxy")


def _read_reply(response: http.client.HTTPResponse) -> object:
    try:
        return json.loads(_read_all(response, MAX_REPLY_SIZE))
    except ValueError as error:
        raise http.client.HTTPException(f"the reply cannot be read: {error}") from error


def _read_all(response: http.client.HTTPResponse, limit: int) -> str:
    content = bytearray()
    for block in _blocks(response):
        content += block
        if len(content) > limit:
            raise ValueError(f"it is larger than {limit} bytes")
    return content.decode(errors="replace")


def _blocks(response: http.client.HTTPResponse) -> Iterator[bytes]:
    while block := response.read(BLOCK_SIZE):
        yield block
    if response.length:  # http.client takes a body that ends early for a whole one.
        raise http.client.HTTPException(f"the answer ended {response.length} bytes early")
