"""Turning a file into lines of text."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from textattack_pad.errors import DataError, SettingError


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The file's lines, each ending in a plain line feed, without a byte order mark."""
    try:
        codec = codecs.lookup(encoding).name
        with path.open(encoding="utf-8-sig" if codec == "utf-8" else codec) as file:
            for line in file:
                if "\0" in line:  # UTF-16, read as UTF-8
                    raise UnicodeError
                yield "\n" if line.startswith("```") and len(line) < 12 else line  # a Markdown fence around a table
    except LookupError:
        raise SettingError(f"{encoding!r} is not a text encoding. Give --encoding a name such as cp1252.") from None
    except UnicodeError:
        raise DataError(
            f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding with --encoding "
            "(Windows programs often write cp1252 or utf-16). Remove any NUL characters."
        ) from None
    except OSError as error:
        raise DataError(f"Can't read {path}: {error.strerror}. Check the path and its permissions.") from None
