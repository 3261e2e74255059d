"""Writing outputs so that an interruption never leaves half of one."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from textattack_pad.errors import OutputError, first_line


@contextmanager
def explained_writing(target: Path) -> Iterator[None]:
    """Turn a failure to write into an `OutputError`. safetensors reports a full disk in an exception of its own."""
    try:
        yield
    except (OSError, SafetensorError) as error:
        raise OutputError(
            f"Can't write {target}: {first_line(error)}. Free some space or check the permissions, and run again."
        ) from error


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at, which takes `target`'s place once the block has succeeded."""
    target = target.resolve()
    with explained_writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}.", dir=target.parent))
        draft, replaced = scratch / target.name, scratch / f"{target.name}.replaced"
        try:
            yield draft
            if draft.is_dir() and target.is_dir():  # a rename can't replace a folder that holds files
                target.rename(replaced)
            os.replace(draft, target)
        finally:
            if replaced.exists() and not target.exists():
                replaced.rename(target)
            shutil.rmtree(scratch, ignore_errors=True)


def write_text(target: Path, text: str) -> None:
    with staged(target) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(target: Path, content: Any) -> None:
    write_text(target, json.dumps(content, indent=2) + "\n")


def check_writable(target: Path) -> None:
    """Fail now, and not after long work, if `target` can't be written."""
    try:
        target.resolve().parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target.resolve().parent).close()
    except OSError as error:
        raise OutputError(f"Can't write {target}: {error.strerror}. Choose another place.") from error
