"""Writing outputs so that an interruption never leaves half of one."""

import glob
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from textattack_pad.errors import OutputError, first_line

_SCRATCH_SUFFIX = ".textattack-pad-draft"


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
    with explained_writing(target), _scratch_beside(target) as scratch:
        draft = scratch / "new" / target.name
        yield draft
        _give_default_mode(scratch)
        if draft.is_dir() and target.is_dir():  # a rename can't replace a folder that holds files
            target.rename(scratch / "replaced")
        os.replace(draft, target)


@contextmanager
def staged_files(folder: Path, obsolete: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a folder whose files move into `folder` once the block has succeeded, when the `obsolete` ones go."""
    with explained_writing(folder), _scratch_beside(folder / "files") as scratch:
        yield scratch / "new"
        _give_default_mode(scratch)
        written = os.listdir(scratch / "new")
        for name in written:
            os.replace(scratch / "new" / name, folder / name)
        for name in set(obsolete).difference(written):
            (folder / name).unlink(missing_ok=True)


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}.", suffix=_SCRATCH_SUFFIX, dir=target.parent))
    try:
        (scratch / "new").mkdir()
        yield scratch
    finally:
        _discard(scratch, target)


def _discard(scratch: Path, target: Path) -> None:
    if (scratch / "replaced").exists() and not target.exists():  # stopped between the two renames
        (scratch / "replaced").rename(target)
    shutil.rmtree(scratch, ignore_errors=True)


def clear_drafts(folder: Path) -> None:
    """Undo what a killed process left half written in or beside `folder`. Call it only with the folder's lock."""
    for scratch in folder.parent.glob(f".{glob.escape(folder.name)}.*{_SCRATCH_SUFFIX}"):
        if scratch.name.rsplit(".", 2)[0] == f".{folder.name}":
            _discard(scratch, folder)
    for scratch in folder.glob(f".*{_SCRATCH_SUFFIX}"):
        shutil.rmtree(scratch, ignore_errors=True)


def _give_default_mode(scratch: Path) -> None:
    """safetensors writes files that only their owner can read. A new folder shows what the umask allows."""
    mode = (scratch / "new").stat().st_mode & 0o666
    for path in (scratch / "new").rglob("*"):
        if path.is_file() and path.stat().st_mode & mode != mode:
            path.chmod(mode)


def write_text(target: Path, text: str) -> None:
    with staged(target) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(target: Path, content: Any) -> None:
    write_text(target, json.dumps(content, indent=2) + "\n")
