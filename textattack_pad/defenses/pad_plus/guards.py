"""Taking back whatever costs a class more recall or precision on clean rows than the user's budget allows."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from textattack_pad.data import Examples
from textattack_pad.defenses.figures import class_losses, errors_by_chance
from textattack_pad.defenses.yardstick import Verdict, Yardstick
from textattack_pad.repair import Repairer
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import fields, from_fields

LOG = logging.getLogger(__name__)

_REPAIR_ROWS = 2000
_NETWORK_SHARE = 0.5
"""Of the budget for accuracy. The rest is left to the word scorer, which buys more robustness with it."""


class Strengths(NamedTuple):
    deltas: float
    plugins: float


_STRENGTHS = [*(Strengths(share, 1.0) for share in (1.0, 0.8, 0.6, 0.4)), Strengths(0.2, 0.2), Strengths(0.0, 0.0)]
"""At the last, each member is the base."""


def harmless_repair(
    repairer: Repairer, classifier: TorchClassifier, sets: Sequence[Examples], budget: float
) -> Repairer | None:
    """`repairer`, less any part that clearly costs the base more than `budget` on some class of the user's rows."""
    texts = [text for examples in sets for text in examples.texts[:_REPAIR_ROWS]]
    labels = [label for examples in sets for label in examples.labels[:_REPAIR_ROWS]]
    base, classes = classifier.with_model(classifier.model.base).remembering(), len(classifier.label_names)
    candidates = {"Spelling repair": repairer} if repairer.spelling else {}
    candidates |= {"Character folding": repairer.with_parts(spelling=False)} if repairer.fold else {}
    for part, candidate in candidates.items():
        repaired = [from_fields([candidate.repair(field) for field in fields(text)]) for text in texts]
        changed = [row for row, text in enumerate(texts) if repaired[row] != text]
        before, after = list(labels), list(labels)  # rows that stay as they are count as right, to save asking
        for answers, version in ((before, texts), (after, repaired)):
            for row, answer in zip(changed, base.predict(version[row] for row in changed), strict=True):
                answers[row] = answer
        if class_losses(before, after, labels, classes, 1 + errors_by_chance(classes)).max() <= budget:
            return candidate
        LOG.warning("%s costs clean accuracy on your data, so it is left out.", part)
    return None


def weaken_to_budget(classifier: TorchClassifier, yardstick: Yardstick, budget: float) -> tuple[Strengths, Verdict]:
    """Scale down the shared deltas, and if need be the plugins, until the network loses no more than `budget`.

    If the repair or the windows alone cost more, the network keeps the strength at which it loses least.
    """
    model = classifier.model
    parts = [[delta.up for delta in model.adapter], list(model.plugins.parameters())]
    trained = [[weight.detach().clone() for weight in part] for part in parts]

    def scale_to(strengths: Strengths) -> None:
        for strength, part, full in zip(strengths, parts, trained, strict=True):
            for weight, values in zip(part, full, strict=True):
                weight.detach().copy_(strength * values)

    verdicts: dict[Strengths, Verdict] = {}
    for strengths in _STRENGTHS:
        scale_to(strengths)
        verdict = verdicts[strengths] = yardstick.judge(yardstick.logits(classifier))
        if verdict.loss <= budget and verdict.accuracy_loss <= _NETWORK_SHARE * budget:
            break
    else:
        strengths = min(verdicts, key=lambda tried: verdicts[tried].loss)
        scale_to(strengths)
    if strengths != _STRENGTHS[0]:
        LOG.warning(
            "At full strength, training cost up to %.1f points on clean rows, so the deltas are kept at %.0f%% and "
            "the plugins at %.0f%%. A higher --max-clean-loss would keep more.",
            verdicts[_STRENGTHS[0]].loss,
            *(100 * strength for strength in strengths),
        )
    return strengths, verdicts[strengths]
