"""A file or a pipe, as text that can be read more than once."""

import atexit
import codecs
import functools
import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TextIO

from textattack_pad.errors import DataError, SettingError, first_line

MAX_LINE_CHARACTERS = 2**24


@dataclass(frozen=True)
class DataFile:
    name: str  # for messages
    path: Path
    encoding: str = "utf-8"

    @classmethod
    def piped(cls, location: str, encoding: str) -> DataFile:
        """A copy of all that comes through a named pipe, or through standard input for `-`."""
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            raise DataError("Several processes can't share one pipe. Save the data in a file, and give that.")
        if location == "-":
            return cls("standard input", _copy_of(sys.stdin.buffer), encoding)
        return cls(location, _copy_of(_opened(location, os.stat(location).st_ino)), encoding)

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The content without a byte order mark, and with its line ends as they are."""
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
        try:
            codec = codecs.lookup(self.encoding).name
            with opener(self.path, "rt", encoding="utf-8-sig" if codec == "utf-8" else codec, newline="") as stream:
                yield stream
        except LookupError:
            raise SettingError(
                f"{self.encoding!r} is not a text encoding. Give --encoding a name such as cp1252."
            ) from None
        except UnicodeError:
            raise DataError(
                f"{self.name} is not {self.encoding} text. Save it as UTF-8, or name its encoding with --encoding "
                "(Windows programs often write cp1252 or utf-16)."
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            raise DataError(
                f"Can't read {self.name}: {first_line(error)}. Check its permissions, and that it is whole."
            ) from None

    def lines(self) -> Iterator[str]:
        """Each line with its own ending."""
        with self.text() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS), ""), 1):
                if number == 1 and "\0" in line:  # UTF-16, read as UTF-8
                    raise UnicodeError
                if len(line) == MAX_LINE_CHARACTERS:
                    raise DataError(
                        f"{self.name}, line {number}: the line is past the limit of {MAX_LINE_CHARACTERS:,} "
                        "characters. Shorten or split it."
                    )
                yield line

    def opening(self) -> str:
        """The first characters, after any white space."""
        with self.text() as stream:
            return stream.read(4096).lstrip()


@functools.cache
def _opened(location: str, inode: int) -> IO[bytes]:
    """The inode tells apart the pipes that a shell gives the same name."""
    return open(location, "rb")


@functools.cache
def _copy_of(pipe: IO[bytes]) -> Path:
    with tempfile.NamedTemporaryFile(delete=False) as copy:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        shutil.copyfileobj(pipe, copy)
    return Path(copy.name)
