"""How a method's arguments become a request."""

import datetime
import decimal
import io
import json
import secrets
import urllib.parse
from collections.abc import Mapping
from typing import IO


def new_idempotency_key() -> str:
    """Returns a random key. Store it before the call, so that the request is safe to repeat after a restart."""
    return secrets.token_hex(16)


class Call:
    """One request, over all its attempts. It is encoded once, so that every attempt says the same."""

    def __init__(
        self,
        method: str,
        route: str,
        path: Mapping[str, object] | None = None,
        *,
        query: Mapping[str, object] | None = None,
        key: str | None = None,
        wait: bool = True,
        body: object = None,
        file: bytes | IO[bytes] | None = None,
    ) -> None:
        self.method = method
        self.target = route.format_map({name: _segment(name, value) for name, value in (path or {}).items()})
        self.target += _query_string(query or {})
        self.key = key
        self.uploads = file is not None
        self.headers: dict[str, bytes] = {}
        if key is not None:
            self.headers["Idempotency-Key"] = header_value("the idempotency key", key)
        if not wait:
            self.headers["Prefer"] = b"respond-async"
        self._content = file
        if body is not None:
            self.headers["Content-Type"] = b"application/json"
            self._content = json.dumps(body, default=_json_text, allow_nan=False, separators=(",", ":")).encode()
        elif file is not None and not isinstance(file, bytes):
            if isinstance(file, io.TextIOBase) or not hasattr(file, "seekable") or not file.seekable():
                raise TypeError("an upload must be bytes, or a file opened with 'rb' that can be read again")

    def content(self) -> bytes | IO[bytes] | None:
        """Returns the body for one more attempt."""
        if self._content is not None and not isinstance(self._content, bytes):
            self._content.seek(0)
        return self._content


def header_value(name: str, value: str) -> bytes:
    """Refuses a value that would not arrive as it was sent."""
    if not value or value != value.strip() or any(letter < " " or letter == "\x7f" for letter in value):
        raise ValueError(f"{name} is empty, or has a control character or a space at one end")
    return value.encode()


def _segment(name: str, value: object) -> str:
    if value in (None, "", ".", ".."):  # Each would lead to another route.
        raise ValueError(f"{name} cannot be {value!r}")
    return urllib.parse.quote(_text(value), safe="")


def _query_string(query: Mapping[str, object]) -> str:
    pairs: list[tuple[str, str]] = []
    for name, value in query.items():
        if isinstance(value, Mapping):
            pairs += [(f"{name}[{key}]", _text(each)) for key, each in value.items()]
        elif value is not None:
            pairs.append((name, _text(value)))
    return "?" + urllib.parse.urlencode(pairs) if pairs else ""


def _text(value: object) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case decimal.Decimal():
            return format(value, "f")  # str() may write an exponent, which the API refuses.
        case datetime.datetime():
            if value.utcoffset() is None:
                raise ValueError(f"the time {value} has no time zone, so it could mean several moments")
            return value.astimezone(datetime.UTC).isoformat()
    return str(value)


def _json_text(value: object) -> str:
    if not isinstance(value, decimal.Decimal | datetime.date):
        raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")
    return _text(value)
