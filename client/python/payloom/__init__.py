"""Calls Payloom's API from Python. `Client` has a method for each operation of the OpenAPI file.

A call that gets no answer, a 429 or a 5xx is repeated under the same idempotency key, so that it takes effect once.
It raises `ProblemError` if Payloom refused it and nothing moved, and `UnknownOutcomeError` if it may have taken effect.
"""

from . import types
from ._errors import PayloomError, ProblemError, ReadError, UnknownOutcomeError, WebhookError
from ._operations import Operations
from ._page import Page
from ._request import new_idempotency_key
from ._webhook import read_webhook

__all__ = [
    "Client",
    "Page",
    "PayloomError",
    "ProblemError",
    "ReadError",
    "UnknownOutcomeError",
    "WebhookError",
    "new_idempotency_key",
    "read_webhook",
    "types",
]


class Client(Operations):
    """Calls one server with one API key. Threads may share it, and it keeps its connections open between calls."""
