"""The output folder of `likelihood`, which keeps its report until the next one is whole."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textattack_pad.errors import OutputError
from textattack_pad.processes import Processes
from textattack_pad.reports.likelihood import REPORT_FILES
from textattack_pad.storage.outputs import FolderKind, Output, claim, shareable_name
from textattack_pad.writing import write_json

FORMAT_VERSION = 1

_RECORD = "likelihood_run.json"
_KIND = FolderKind("a likelihood report", _RECORD)


@dataclass(frozen=True)
class ReportFolder:
    output: Output
    record: dict[str, Any]

    @contextmanager
    def new_report(self) -> Iterator[Path]:
        """Yield a folder to write a report in, which replaces the earlier one once the block has succeeded."""
        with self.output.draft(obsolete=REPORT_FILES) as draft:
            yield draft
            write_json(draft / _RECORD, self.record)


def shown_names(locations: Iterable[str]) -> dict[str, str]:
    """A name for each model that says nothing of this machine, numbered where two would be alike."""
    names, taken = {}, Counter[str]()
    for location in dict.fromkeys(locations):
        name = shareable_name(location)
        taken[name] += 1
        names[location] = name if taken[name] == 1 else f"{name} ({taken[name]})"
    return names


@contextmanager
def report_folder(
    path: str | Path | None, inputs: Iterable[object], experiment: str, parts: Mapping[str, str], overwrite: bool
) -> Iterator[ReportFolder | None]:
    """Hold a new folder, or one with an unfinished run or a run that this one repeats or extends. None gives None.

    Args:
        experiment: A hash of the data and settings.
        parts: What the report will cover, from its spelling with paths, which a record may hold, to its shown name.
    """
    if path is None:
        yield None
        return
    processes = Processes.join()
    record = {"format_version": FORMAT_VERSION, "experiment": experiment, "parts": list(parts.values())}
    with claim(path, _KIND, inputs, processes=processes) as output:
        if (output.path / _RECORD).exists():
            repeats = _is_repeated(output.path / _RECORD, experiment, {*parts, *parts.values()})
            if not (repeats or overwrite) and (output.path / "report.html").exists():
                raise OutputError(
                    f"{path} holds a likelihood report for other data, models or settings. "
                    "Choose another folder, or pass --overwrite to replace it."
                )
        elif processes.rank == 0:
            write_json(output.path / _RECORD, record)
        yield ReportFolder(output, record)


def _is_repeated(record: Path, experiment: str, parts: set[str]) -> bool:
    try:
        earlier = json.loads(record.read_bytes())
        if earlier["format_version"] > FORMAT_VERSION:
            raise OutputError(f"{record.parent} was written by a later release. Upgrade textattack-pad.")
        return earlier["experiment"] == experiment and parts.issuperset(earlier["parts"])
    except ValueError, LookupError, TypeError:
        raise OutputError(f"{record} is damaged. Choose a new or empty folder.") from None
