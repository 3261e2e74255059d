"""Remembering the answers for short strings, which recur. Long ones would only fill the memory."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

_ENTRIES = 32_768
_LONGEST = 64


def remembered[Answer](
    function: Callable[..., Answer], entries: int = _ENTRIES, longest: int = _LONGEST
) -> Callable[..., Answer]:
    """`function` with a memory for the calls whose first argument is short."""
    remembering = lru_cache(entries)(function)

    @wraps(function)
    def call(text: str, *rest: Any) -> Answer:
        return (remembering if len(text) <= longest else function)(text, *rest)

    return call
