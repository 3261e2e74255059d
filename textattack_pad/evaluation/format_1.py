"""Taking up an evaluation that was stored at format 1."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from textattack_pad.evaluation.names import shown, shown_name
from textattack_pad.results import FORMAT_VERSION

if TYPE_CHECKING:
    from textattack_pad.evaluation.journal import Journal
    from textattack_pad.evaluation.subjects import Trial

LOG = logging.getLogger(__name__)


def manifest(old: Mapping[str, Any]) -> dict[str, Any]:
    conditions = shown(old["conditions"]) | {"synonyms": []}
    del conditions["max_length"]  # it is part of the entries' keys
    return {
        "format_version": FORMAT_VERSION,
        "data": [conditions.pop("data")],
        "conditions": conditions,
        "models": {},
        "format_1_models": {shown_name(name): identity for name, identity in old["models"].items()},
    }


def entries(attempts: Sequence[Mapping[str, Any]], old: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The searches of a line, which held every view of a row. One with nothing to edit "survived" after one query."""
    for attempt in attempts:
        if attempt["view"] != "transfer" and attempt["outcome"] not in ("error", "misclassified"):
            found = {name: attempt[name] for name in ("outcome", "adversarial", "prediction", "queries", "template")}
            is_untouched = found["outcome"] == "survived" and found["queries"] <= 1
            yield {
                "model": _key(old["models"][attempt["model"]], old["conditions"]["max_length"]),
                "key": ["search", attempt["attack"], attempt["view"], attempt["row"]],
                "value": found | {"outcome": "untouched"} if is_untouched else found,
            }


def take_up(journal: Journal, trial: Trial) -> None:
    """Let a model find its searches of format 1, which knew it by its weights alone."""
    earlier, name, classifier = journal.manifest.get("format_1_models"), trial.subject.name, trial.classifier
    if not earlier or classifier.model is None:
        return
    if classifier.serving.contents():
        if name in earlier and trial.key not in journal.entries:
            LOG.warning("%s answers differently in this release, through its repair, so it is attacked again.", name)
        return
    identity = f"{classifier.model.identity()} {classifier.serves}"
    if earlier.get(name, identity) != identity:
        raise journal.refusal(f"model {name}")
    journal.entries[trial.key] = journal.entries[_key(identity, classifier.max_length)] | journal.entries[trial.key]


def _key(identity: str, max_length: int | None) -> str:
    return f"{identity} {max_length}"
