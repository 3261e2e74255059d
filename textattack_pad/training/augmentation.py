"""Adversarial rows to train on."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from textattack_pad.data import Examples
from textattack_pad.evaluation.attempts import Assault, attack_rows
from textattack_pad.evaluation.journal import Journal
from textattack_pad.evaluation.subjects import Subject
from textattack_pad.processes import Processes
from textattack_pad.runtime.classifier import TorchClassifier

LOG = logging.getLogger(__name__)

ATTACKED_SHARE = 0.25


def with_adversarial_rows(
    examples: Examples, classifier: TorchClassifier, attacks: Sequence[str], seed: int, workspace: Path
) -> Examples:
    """`examples`, plus each attack's successes on a random quarter of them. `workspace` lets the attacks resume."""
    subject = Subject("base", classifier, "smooth")
    sample = examples.sample(math.ceil(ATTACKED_SHARE * len(examples)), seed)
    assaults = [Assault(subject, attack, {"seed": seed}, views=["adaptive"]) for attack in attacks]
    conditions = {"data": sample.fingerprint(), "seed": seed, "max_length": classifier.encoder.max_length}
    journal = Journal(workspace, conditions, {subject.name: classifier.model.identity()})
    attempts = attack_rows(assaults, {subject: sample}, journal, Processes.join())
    found = [attempt for attempt in attempts if attempt.adversarial]
    if errors := [attempt.error for attempt in attempts if attempt.error]:
        LOG.warning("%d attacks on training rows failed. The first: %s", len(errors), errors[0])
    return replace(
        examples,
        texts=examples.texts + [attempt.adversarial for attempt in found if attempt.adversarial],
        labels=examples.labels + [attempt.label for attempt in found],
        rows=examples.rows + [attempt.row for attempt in found],
    )
