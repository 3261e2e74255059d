"""Reading the `examples.jsonl` of an `evaluate` run."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textattack_pad.analysis.likelihood.samples import MAX_SAMPLES
from textattack_pad.data import DataSource
from textattack_pad.data.formats import open_table
from textattack_pad.errors import DataError
from textattack_pad.text import Text, fields, from_fields


@dataclass
class AttackLog:
    """One attack on one classifier: every clean row, and for each row that fell, the first text that fooled it."""

    classifier: str
    attack: str
    clean: dict[int, Text] = field(default_factory=dict)
    attacked: dict[int, Text] = field(default_factory=dict)


def read_attack_logs(path: Path) -> list[AttackLog]:
    """The attacks that succeeded at least once."""
    if not path.is_file():
        raise DataError(f"There is no file {path}. Give the folder that `textattack-pad evaluate` wrote.")
    logs: dict[tuple[str, str], AttackLog] = {}
    for line in open_table(DataSource(str(path), format="json"), "test").rows:
        if line.number > MAX_SAMPLES:
            raise DataError(f"{path} has more than {MAX_SAMPLES:,} lines. Split it.")
        try:
            _add(logs, line.cells)
        except (KeyError, TypeError, ValueError) as error:
            raise DataError(
                f"{path}, line {line.number}: not a record of an attack ({error!r:.100}). "
                "Give the examples.jsonl that `textattack-pad evaluate` wrote."
            ) from None
    if not any(log.attacked for log in logs.values()):
        raise DataError(f"No attack in {path} succeeded, so there is nothing to compare. Evaluate more rows.")
    return [log for log in logs.values() if log.attacked]


def distinct_texts(logs: Iterable[AttackLog]) -> list[Text]:
    return list(dict.fromkeys(text for log in logs for text in (*log.clean.values(), *log.attacked.values())))


def _add(logs: dict[tuple[str, str], AttackLog], record: Any) -> None:
    key, row = (str(record["model"]), str(record["attack"])), int(record["row"])
    log = logs.setdefault(key, AttackLog(*key))
    original = log.clean.setdefault(row, _text(record["original"]))
    if record["outcome"] == "success":
        attacked = log.attacked.setdefault(row, _text(record["adversarial"]))
        if len(fields(attacked)) != len(fields(original)):
            raise ValueError("one text is a pair and the other is not")


def _text(value: Any) -> Text:
    parts = value if isinstance(value, list) else [value]
    if len(parts) not in (1, 2) or not all(isinstance(part, str) for part in parts):
        raise TypeError("a text is neither a string nor a pair of strings")
    return from_fields([part.encode(errors="replace").decode() for part in parts])
