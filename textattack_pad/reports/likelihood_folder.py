"""The output folder of `likelihood`, which keeps its report until the next one is whole."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from textattack_pad.errors import OutputError
from textattack_pad.likelihood.store import FORMAT_VERSION
from textattack_pad.reports.likelihood import REPORT_FILES
from textattack_pad.storage.files import check_writable, explained_writing, write_json

_RECORD = "likelihood_run.json"


class ReportFolder:
    def __init__(self, path: Path, experiment: str, parts: list[str], overwrite: bool) -> None:
        """Take a new folder, or one with an unfinished run or a run that this one repeats or extends."""
        self.path = path
        self._record = {"format_version": FORMAT_VERSION, "experiment": experiment, "parts": parts}
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            try:
                earlier = json.loads((path / _RECORD).read_text(encoding="utf-8"))
                extends = earlier["experiment"] == experiment and set(earlier["parts"]) <= set(parts)
            except (OSError, ValueError, KeyError, TypeError):
                raise OutputError(
                    f"{path} already exists and holds other work. Choose a new or empty folder."
                ) from None
            if not (extends or overwrite) and (path / "report.html").exists():
                raise OutputError(
                    f"{path} holds a likelihood report for other data, models or settings. "
                    "Choose another folder, or pass --overwrite to replace it."
                )
            check_writable(path / _RECORD)
        else:
            write_json(path / _RECORD, self._record)

    @contextmanager
    def new_report(self) -> Iterator[Path]:
        """Yield a folder to write a report in, which replaces the earlier one once the block has succeeded."""
        with explained_writing(self.path), TemporaryDirectory(prefix=".report.", dir=self.path) as scratch:
            draft = Path(scratch)
            yield draft
            write_json(draft / _RECORD, self._record)
            for name in (*REPORT_FILES, _RECORD):
                if (draft / name).exists():
                    (draft / name).replace(self.path / name)
                else:
                    (self.path / name).unlink(missing_ok=True)
