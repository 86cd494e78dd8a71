"""Checks webhooks, which are signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import re
import time
from collections.abc import Iterable
from typing import Protocol, cast

from . import types
from ._errors import WebhookError

MAX_SIZE = 4 << 20
TOLERANCE_SECONDS = 5 * 60


class Headers(Protocol):
    """A request's headers, as a dictionary or any web framework holds them."""

    def items(self) -> Iterable[tuple[str, str]]: ...


def read_webhook(body: bytes, headers: Headers, secret: str | Iterable[str]) -> types.Event:
    """Returns the event in a request of at most 4 MiB, if it was signed with a secret in the last five minutes.

    The body must be the bytes as they arrived. Events may come twice and out of order, so keep the highest `version`
    of each object.
    """
    keys = [_decode_secret(each) for each in ([secret] if isinstance(secret, str) else secret)]
    if not keys:
        raise ValueError("no secret was given")
    if not isinstance(body, bytes | bytearray):
        raise TypeError("the body must be the request's bytes as they arrived, not text or parsed JSON")
    if len(body) > MAX_SIZE:
        raise WebhookError("the body is larger than 4 MiB")

    by_name = {name.lower(): value for name, value in headers.items()}
    event_id, timestamp, signatures = (_header(by_name, f"webhook-{name}") for name in ("id", "timestamp", "signature"))
    if not re.fullmatch("[0-9]{1,12}", timestamp) or abs(time.time() - int(timestamp)) > TOLERANCE_SECONDS:
        raise WebhookError("the timestamp is not within five minutes of this machine's clock")
    signed = f"{event_id}.{timestamp}.".encode() + body
    expected = ["v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in keys]
    if not any(hmac.compare_digest(given, wanted) for given in signatures.split() for wanted in expected):
        raise WebhookError("no signature matches: check the secret, and that the body is passed on unchanged")

    try:
        # Payloom passes on text from channels as it came, and one bad byte must not cost the event.
        return cast(types.Event, json.loads(body.decode(errors="replace")))
    except ValueError as error:
        raise WebhookError(f"the body is not JSON: {error}") from error


def _header(by_name: dict[str, str], name: str) -> str:
    value = by_name.get(name)
    if not value or not value.isascii():
        raise WebhookError(f"the header {name} is missing or malformed")
    return value


def _decode_secret(secret: str) -> bytes:
    try:
        key = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if not key:  # Anybody could sign with an empty one.
        raise ValueError("the secret must be the one that creating the endpoint gave, which begins with whsec_")
    return key
