"""What a classifier reads, and how to show it safely."""

import re

Text = str | tuple[str, str]

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def fields(text: Text) -> tuple[str, ...]:
    """The one or two strings of a text."""
    return (text,) if isinstance(text, str) else tuple(text)


def from_fields(parts: tuple[str, ...] | list[str]) -> Text:
    return parts[0] if len(parts) == 1 else (parts[0], parts[1])


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a terminal shows them and doesn't obey them."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def with_case_of(word: str, replacement: str) -> str:
    if len(word) > 1 and word.isupper():
        return replacement.upper()
    return replacement.capitalize() if word[:1].isupper() else replacement
