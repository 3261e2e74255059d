"""The one guard for output folders: one command at a time, no input replaced, and no result lost."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from textattack_pad.errors import OutputError
from textattack_pad.writing import clear_drafts, explained_writing, staged, staged_files

if TYPE_CHECKING:
    from textattack_pad.processes import Processes

_LOCK = ".textattack-pad.lock"
_LEFT_BY_OTHER_PROGRAMS = ("__pycache__", ".DS_Store", "Thumbs.db")


@dataclass(frozen=True)
class FolderKind:
    """How to recognise an output folder of ours.

    Attributes:
        holds: What it is called in messages, such as "a model".
        marker: A file or folder that every such folder has.
        replaces: Patterns for all that the folder may hold, if each result replaces it whole. Without them the
            folder is extended in place.
    """

    holds: str
    marker: str
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True)
class Output:
    """A folder that `claim` has checked and locked."""

    path: Path
    kind: FolderKind
    overwrite: bool

    @contextmanager
    def draft(self, obsolete: Iterable[str] = ()) -> Iterator[Path]:
        """Yield an empty folder to write the result in. The earlier result stays until the block has succeeded.

        A folder that is extended keeps its other files, except those named in `obsolete`.
        """
        if self.kind.replaces:
            with staged(self.path) as draft:
                draft.mkdir()
                yield draft
                self._require_ours()  # someone may have saved a file there during the work
        else:
            with staged_files(self.path, obsolete) as draft:
                yield draft

    def _require_ours(self) -> None:
        kind, names = self.kind, set(os.listdir(self.path) if self.path.is_dir() else ())
        names -= {_LOCK, *_LEFT_BY_OTHER_PROGRAMS}
        foreign = sorted(name for name in names if not any(fnmatchcase(name, own) for own in kind.replaces or ("*",)))
        if names and (foreign or kind.marker not in names):
            raise OutputError(
                f"{self.path} already exists and holds other work, such as {(foreign or sorted(names))[0]}. "
                "Choose a new or empty folder."
            )
        if names and kind.replaces and not self.overwrite:
            raise OutputError(
                f"{self.path} already holds {kind.holds}. Choose another folder, or pass --overwrite to replace it."
            )


@contextmanager
def claim(
    path: str | Path,
    kind: FolderKind,
    inputs: Iterable[object] = (),
    overwrite: bool = False,
    processes: Processes | None = None,
) -> Iterator[Output]:
    """Hold an output folder for the length of a command, or refuse it before any work is done.

    Args:
        inputs: Everything that the command reads; see `require_apart`.
        overwrite: Whether an earlier result may be replaced. A folder that is extended doesn't need it.
        processes: Given when all of a launcher's processes enter the block. The first holds the lock for all.
    """
    output = Output(Path(path), kind, overwrite)
    with ExitStack() as held:
        refusal = None
        if processes is None or processes.rank == 0:
            try:
                require_apart(output.path, inputs)
                held.enter_context(_locked(output))
                output._require_ours()
            except OutputError as error:
                refusal = error
        if refusal := (processes.gather(refusal)[0] if processes else refusal):
            raise refusal
        yield output
        if processes:
            processes.wait_for_all()


@contextmanager
def _locked(output: Output) -> Iterator[None]:
    """The system frees the lock of a killed process. Nothing is left behind, not even folders made for the lock."""
    whole = bool(output.kind.replaces)
    with ExitStack() as cleanup:
        with explained_writing(output.path):
            folder = Path(os.path.realpath(output.path))
            if folder.exists() and not folder.is_dir():
                raise OutputError(f"{output.path} already exists and holds other work. Choose a new or empty folder.")
            if whole and (os.path.ismount(folder) or folder == Path.cwd()):
                raise OutputError(
                    f"{output.path} is the working directory or a mounted volume, which can't be replaced as a whole. "
                    f"Choose a folder inside it, such as {output.path / 'result'}."
                )
            file = folder.with_name(f".{folder.name}{_LOCK}") if whole else folder / _LOCK
            for parent in reversed([parent for parent in file.parents if not parent.exists()]):
                parent.mkdir(exist_ok=True)
                cleanup.callback(_remove_if_possible, parent)
            # A command that holds a model's folder may call `save_pretrained`, which claims it again.
            lock = FileLock(file, timeout=0, is_singleton=whole)
            try:
                cleanup.enter_context(lock)
            except Timeout:
                raise OutputError(
                    f"Another command is writing to {output.path}. Wait for it to end, or choose another folder."
                ) from None
            if lock.lock_counter == 1:
                cleanup.callback(_remove_if_possible, file)
                clear_drafts(folder)
        yield


def _remove_if_possible(path: Path) -> None:
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()


def require_apart(output: Path, inputs: Iterable[object]) -> None:
    """Refuse an output that is, holds or lies in an input, under any of its names.

    Of `inputs`, only paths, strings and data sources that name something on this machine count, so Hub names, None
    and objects in memory may be among them. A model folder brings its local base along.
    """
    target = Path(os.path.realpath(output))
    for source in _local(inputs):
        real = Path(os.path.realpath(source))
        # Replacing the output would also break a link on the way to the input, or from inside it.
        links = [*source.absolute().parents, source, *(source.iterdir() if source.is_dir() else ())]
        ends = [(link.parent.resolve(), Path(os.path.realpath(link))) for link in filter(Path.is_symlink, links)]
        needed = [real, *(end for pair in ends for end in pair)]
        if _within(target, real) or any(_within(path, target) for path in needed):
            raise OutputError(
                f"The output {output} is, holds or lies in {source}, which this command needs as an input. "
                "Choose a separate place for the output."
            )


def _within(path: Path, folder: Path) -> bool:
    """Compares files and not their names, since a file system may ignore case."""
    return os.path.exists(folder) and any(os.path.exists(p) and p.samefile(folder) for p in (path, *path.parents))


def _local(inputs: Iterable[object]) -> list[Path]:
    found: dict[str, Path] = {}
    names = [os.fspath(item) for item in inputs if isinstance(item, str | os.PathLike)]
    for name in names:  # grows as bases are found
        for spelling in (name, re.split(r"[:^](?![\\/])", name)[0]):  # a data folder may be followed by its split
            path = os.path.expanduser(spelling)
            if os.path.exists(path) and os.path.abspath(path) not in found:
                found[os.path.abspath(path)] = Path(path)
                names += _bases(Path(path))
    return list(found.values())


def _bases(model: Path) -> list[str]:
    """Every place where a hardened model or a PEFT adapter may look for its base."""
    names = []
    for file, keys in (("pad_config.json", ("base", "name")), ("adapter_config.json", ("base_model_name_or_path",))):
        with suppress(OSError, ValueError, LookupError, TypeError):  # loading the model explains any damage
            value = json.loads((model / file).read_bytes())
            for key in keys:
                value = value[key]
            names += [value, os.path.realpath(model.resolve().parent / value)] if value else []
    return names


def shareable_name(location: str | os.PathLike[str]) -> str:
    """A name that says nothing of this machine: a Hub name as it is, and the last part of a path."""
    name = os.fspath(location)
    on_hub = re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?([:^][\w.-]+)*", name) and not os.path.exists(name)
    return name if on_hub or not name else os.path.basename(os.path.abspath(os.path.expanduser(name)))
