"""Lists, which the API gives out a page at a time."""

from collections.abc import Callable, Iterator
from typing import Generic, TypedDict, TypeVar

from ._errors import ReadError

Item = TypeVar("Item")


class Page(TypedDict, Generic[Item]):
    """One page of a list."""

    data: list[Item]
    has_more: bool
    next_cursor: str | None


def each_item(cursor: str | None, fetch: Callable[[str | None], Page[Item]]) -> Iterator[Item]:
    """Yields each object from a cursor on, and fetches each page when it is needed."""
    while True:
        page = fetch(cursor)
        if page["has_more"] and page["next_cursor"] in (None, "", cursor):
            raise ReadError("the list does not advance: check for a cache that ignores the query")
        yield from page["data"]
        if not page["has_more"]:
            return
        cursor = page["next_cursor"]
