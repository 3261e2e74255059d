"""Adversarial rows to train on."""

import json
import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import xxhash
from tqdm import tqdm

from textattack_pad.attacks import build_attack
from textattack_pad.attacks.parts.outcomes import SuccessfulAttackResult
from textattack_pad.data import Examples
from textattack_pad.errors import first_line
from textattack_pad.models.classifier import Classifier
from textattack_pad.processes import Processes
from textattack_pad.text import fields, from_fields
from textattack_pad.training.progress import ATTACKED_FILES
from textattack_pad.wrappers import PADModelWrapper
from textattack_pad.writing import explained_writing

LOG = logging.getLogger(__name__)

ATTACKED_SHARE = 0.25


def with_adversarial_rows(
    examples: Examples, classifier: Classifier, attacks: Sequence[str], seed: int, workspace: Path
) -> Examples:
    """`examples`, plus each attack's successes on a random quarter of them. `workspace` lets the attacks resume."""
    processes, wrapper = Processes.join(), PADModelWrapper(classifier)
    sample = examples.sample(math.ceil(ATTACKED_SHARE * len(examples)), seed)
    recipes = {name: build_attack(name, wrapper, seed=seed) for name in attacks}
    conditions = [sample.fingerprint(), seed, classifier.max_length, classifier.identity(), processes.rank]
    file = workspace / ATTACKED_FILES.replace("*", xxhash.xxh3_64_hexdigest(json.dumps(conditions).encode()))
    found = dict(_finished(file))
    tasks = [(position, name) for position in range(len(sample)) for name in attacks]
    own = [task for task in tasks[processes.rank :: processes.count] if task not in found]
    errors = []
    for position, name in tqdm(own, desc="Attacking", unit="row", disable=processes.rank > 0):
        try:
            result = recipes[name].attack(sample.texts[position], sample.labels[position], quiet=True)
        except Exception as error:  # one row must not end a run of hours
            errors.append(first_line(error))
            continue
        succeeded = isinstance(result, SuccessfulAttackResult)
        found[position, name] = list(fields(result.perturbed_result.attacked_text.tokenizer_input)) if succeeded else []
        with explained_writing(file):
            workspace.mkdir(exist_ok=True)
            with file.open("a", encoding="utf-8") as lines:
                lines.write("\n" + json.dumps([position, name, found[position, name]]))
    if errors:
        LOG.warning("%d attacks on training rows failed. The first: %s", len(errors), errors[0])

    found = {task: parts for share in processes.gather(found) for task, parts in share.items()}
    successes = [task for task in tasks if found.get(task)]
    originals = sample.take(position for position, _ in successes)
    return replace(
        examples,
        texts=examples.texts + [from_fields(found[task]) for task in successes],
        labels=examples.labels + originals.labels,
        rows=examples.rows + originals.rows,
    )


def _finished(file: Path) -> Iterator[tuple[tuple[int, str], list[str]]]:
    """Each earlier attempt, with the fields of its success. A line that was torn by a crash is left out."""
    for line in file.read_text(encoding="utf-8").splitlines() if file.exists() else ():
        with suppress(ValueError):
            position, name, parts = json.loads(line)
            yield (position, name), parts
