"""What the client raises. Each error can be pickled, so it survives the way back from a task queue."""

from . import types


class PayloomError(Exception):
    """The base of this package's errors. It does not tell whether money moved: its subclasses do."""


class ProblemError(PayloomError):
    """Payloom refused the request, and nothing moved.

    `code` is None if the answer was not Payloom's own, such as a proxy's page.
    """

    def __init__(
        self,
        status: int,
        code: types.ProblemCode | None,
        detail: str,
        field: str | None = None,
        request_id: str | None = None,
    ) -> None:
        super().__init__(status, code, detail, field, request_id)
        self.status = status
        self.code = code
        self.detail = detail
        self.field = field
        self.request_id = request_id

    def __str__(self) -> str:
        heading = f"{self.status} {self.code}" if self.code else str(self.status)
        return f"{heading}: {self.detail}" + (f" ({self.request_id})" if self.request_id else "")


class UnknownOutcomeError(PayloomError):
    """The call may or may not have taken effect. Do not treat it as a failure: repeat it with `idempotency_key`."""

    def __init__(self, idempotency_key: str | None, reason: str) -> None:
        super().__init__(idempotency_key, reason)
        self.idempotency_key = idempotency_key
        self.reason = reason

    def __str__(self) -> str:
        return f"the outcome is unknown, so repeat the request with the same key: {self.reason}"


class ReadError(PayloomError):
    """A call that only reads got no whole answer. It changed nothing, and can be made again."""


class WebhookError(PayloomError):
    """A request is not a webhook that Payloom signed in the last five minutes."""
