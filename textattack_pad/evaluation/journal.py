"""Finished work on disk, so that a run can be resumed, extended, or shared between processes.

An entry depends on one model alone: a search, the label of a text, or the answers to the clean rows. Whatever depends
on the other models of a run, as transfers do, is worked out from those each time. So the order of runs can't matter.
"""

import json
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textattack_pad.errors import OutputError
from textattack_pad.evaluation import format_1
from textattack_pad.results import FORMAT_VERSION
from textattack_pad.writing import explained_writing, staged, write_json

JOURNAL_FOLDER = "attack-journal"
_MANIFEST = "run.json"

Key = tuple[Any, ...]
"""The kind of entry, then what it is about: strings, numbers and pairs of strings."""


class Journal:
    """Each process appends to a file of its own, a line for each entry. A torn last line is ignored."""

    def __init__(self, output: Path) -> None:
        """Read what `output` holds. Nothing is written before `start`."""
        self.output, self._folder = output, output / JOURNAL_FOLDER
        self.manifest: dict[str, Any] = {"format_version": FORMAT_VERSION, "conditions": {}, "data": [], "models": {}}
        self.entries: dict[str, dict[Key, Any]] = defaultdict(dict)
        """By model."""
        self._own_file = self._folder / f"{uuid.uuid4().hex}.jsonl"
        self._unwritten: list[str] = []
        self._has_started = self._is_outdated = False
        if files := sorted(self._folder.glob("*.jsonl")):
            self._read(files)

    def require(self, conditions: Mapping[str, Any], data: Collection[str], models: Mapping[str, str]) -> None:
        """Refuse other `conditions`, data with none of these fingerprints, or another model under a known name."""
        manifest, present = self.manifest, set(models.values())
        changed = [name for name, value in conditions.items() if manifest["conditions"].get(name, value) != value]
        changed += ["data"] if manifest["data"] and set(data).isdisjoint(manifest["data"]) else []
        # A name may pass to a new model while its earlier one is still in the run, as "model 1" does in a longer list.
        changed += [f"model {name}" for name in models if present.isdisjoint(manifest["models"].get(name, present))]
        if changed:
            raise self.refusal(" and ".join(changed))
        manifest["conditions"] |= conditions
        manifest["data"] = sorted({*manifest["data"], *data})
        for name, identity in models.items():
            manifest["models"][name] = sorted({*manifest["models"].get(name, ()), identity})

    def refusal(self, changed: str) -> OutputError:
        return OutputError(
            f"{self.output} holds results for a different {changed}. "
            "Repeat the earlier command to resume it, or choose a new folder."
        )

    def save_manifest(self) -> None:
        """Record the conditions, and bring a journal of an earlier format up to date. One process does this."""
        if not self._is_outdated:
            return write_json(self._folder / _MANIFEST, self.manifest)
        with staged(self._folder) as draft:
            write_json(draft / _MANIFEST, self.manifest)
            lines = (_line(model, *entry) for model, own in self.entries.items() for entry in own.items())
            (draft / f"{uuid.uuid4().hex}.jsonl").write_text("".join(lines), encoding="utf-8")

    def start(self) -> None:
        """Write what has been found so far, and from now on each entry as it comes."""
        self._has_started = True
        with explained_writing(self._own_file):
            if self._unwritten:
                with self._own_file.open("a", encoding="utf-8") as file:
                    file.writelines(self._unwritten)
        self._unwritten = []

    def remember(self, model: str, key: Key, compute: Callable[[], Any]) -> Any:
        """The entry, computed now if it is new. It holds JSON values, with tuples in place of lists."""
        if key not in self.entries[model]:
            self.entries[model][key] = value = compute()
            self._unwritten.append(_line(model, key, value))
            if self._has_started:
                self.start()
        return self.entries[model][key]

    def _read(self, files: list[Path]) -> None:
        with _explained_damage(self._folder / _MANIFEST, "Restore it, or choose a new folder."):
            saved = json.loads((self._folder / _MANIFEST).read_text(encoding="utf-8"))
            if saved["format_version"] > FORMAT_VERSION:
                raise OutputError(f"{self.output} was written by a newer release. Upgrade textattack-pad.")
            self._is_outdated = saved["format_version"] == 1
            current = format_1.manifest(saved) if self._is_outdated else saved
            self.manifest = current | {name: type(empty)(current[name]) for name, empty in self.manifest.items()}
        for path in files:
            with (
                _explained_damage(path, "Delete it, and its rows are attacked again."),
                path.open(encoding="utf-8") as lines,
            ):
                for line in (json.loads(line) for line in lines if line.endswith("\n")):
                    for entry in format_1.entries(line, saved) if self._is_outdated else [line]:
                        self.entries[entry["model"]].setdefault(_frozen(entry["key"]), _frozen(entry["value"]))


@contextmanager
def _explained_damage(path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise OutputError(f"{path} is missing or damaged. {remedy}") from error


def _line(model: str, key: Key, value: Any) -> str:
    return json.dumps({"model": model, "key": key, "value": value}) + "\n"


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _frozen(item) for name, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
