"""Finished attempts on disk, so that a run can be resumed, extended, or shared between processes."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textattack_pad.errors import OutputError
from textattack_pad.results import FORMAT_VERSION, Attempt
from textattack_pad.storage.files import check_writable, explained_writing, write_json

Key = tuple[str, str, int]
"""Model, attack and row."""

JOURNAL_FOLDER = "attack-journal"


def check_destination(output: Path) -> None:
    if output.exists() and not (output / JOURNAL_FOLDER).is_dir() and (output.is_file() or any(output.iterdir())):
        raise OutputError(f"{output} already exists and holds other work. Choose a new or empty folder.")
    check_writable(output / JOURNAL_FOLDER)


class Journal:
    """Each process appends to a file of its own, a line for each `Key`. A torn last line is ignored."""

    def __init__(self, output: Path, conditions: dict[str, Any], models: dict[str, str]) -> None:
        """Refuse a journal that was written under other `conditions`, or for other weights under the same names."""
        self._folder = output / JOURNAL_FOLDER
        self._own_file = self._folder / f"{uuid.uuid4().hex}.jsonl"
        manifest = self._folder / "run.json"
        known: dict[str, str] = {}
        if any(self._folder.glob("*.jsonl")):
            with _explained_damage(manifest, "Restore it, or choose a new folder."):
                saved = json.loads(manifest.read_text(encoding="utf-8"))
                if saved["format_version"] > FORMAT_VERSION:
                    raise OutputError(f"{output} was written by a newer release. Upgrade textattack-pad.")
                known, earlier = saved["models"], saved["conditions"]
            changed = [name for name, value in conditions.items() if earlier.get(name, value) != value]
            changed += [f"model {name}" for name, weights in models.items() if known.get(name, weights) != weights]
            if changed:
                raise OutputError(
                    f"{output} holds results for a different {' and '.join(changed)}. "
                    "Repeat the earlier command to resume it, or choose a new folder."
                )
        write_json(manifest, {"format_version": FORMAT_VERSION, "conditions": conditions, "models": known | models})

    def read(self) -> dict[Key, list[Attempt]]:
        """Everything finished so far. Where a key was tried again, the result with no error and more views stands."""
        finished: dict[Key, list[Attempt]] = {}
        for path in sorted(self._folder.glob("*.jsonl")):
            with (
                _explained_damage(path, "Delete it, and its rows are attacked again."),
                path.open(encoding="utf-8") as lines,
            ):
                for line in filter(lambda line: line.endswith("\n"), lines):
                    attempts = [_attempt(record) for record in json.loads(line)]
                    key = attempts[0].model, attempts[0].attack, attempts[0].row
                    finished[key] = max(finished.get(key, attempts), attempts, key=lambda a: (not has_error(a), len(a)))
        return finished

    def append(self, attempts: list[Attempt]) -> None:
        with explained_writing(self._own_file), self._own_file.open("a", encoding="utf-8") as file:
            file.write(json.dumps([vars(attempt) for attempt in attempts]) + "\n")


@contextmanager
def _explained_damage(path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise OutputError(f"{path} is missing or damaged. {remedy}") from error


def has_error(attempts: list[Attempt]) -> bool:
    return any(attempt.outcome == "error" for attempt in attempts)


def _attempt(record: dict[str, Any]) -> Attempt:
    pairs: dict[str, Any] = {name: tuple(value) for name, value in record.items() if isinstance(value, list)}
    return Attempt(**record | pairs)
