"""What the figures mean, in plain words."""

from collections.abc import Iterator, Mapping, Sequence

from textattack_pad.evaluation.statistics import SIGNIFICANCE
from textattack_pad.results import ALL_ATTACKS, AttackResult, ModelResult


def verdict(model: ModelResult, results: Sequence[AttackResult], names: Mapping[str, str]) -> str:
    """One model in a few sentences. `results` are its own, and the last covers all its attacks."""
    return " ".join([*_before_attacks(model, names.get(model.base or "", "")), *_under_attack(model, results)])


def _before_attacks(model: ModelResult, base: str) -> Iterator[str]:
    if model.trivial:
        yield "It is no better than always answering the commonest label, so its figures mean little."
    if model.catch and (caught := model.per_class[model.catch]).recall is not None:
        rate = model.false_positive_rate
        flags = "" if rate is None else f", and flags {rate:.1%} of the {model.rows - caught.rows} others"
        yield f"It catches {caught.recall:.1%} of {caught.rows} clean {model.catch} rows{flags}."
        own, bases = caught.recall, caught.base_recall
    else:
        yield f"It is right on {model.accuracy:.1%} of {model.rows} clean rows."
        own, bases = model.accuracy, model.base_accuracy
    if bases is not None and own < bases:
        yield f"That is {100 * (bases - own):.1f} points below {base}."


def _under_attack(model: ModelResult, results: Sequence[AttackResult]) -> Iterator[str]:
    overall, single = results[-1], _single(results)
    attacks = f"all {len(single)} attacks together" if len(single) > 1 else single[0].attack
    judged = overall.judged_robust_accuracy
    yield (
        f"Under {attacks}, it {'catches' if model.catch else 'keeps'} {overall.robust_accuracy:.0%} of "
        f"{_rows(overall.rows)}"
        + (
            ""
            if judged in (None, overall.robust_accuracy)
            else f", or {judged:.0%} if only changes that keep the meaning count"
        )
        + "."
    )
    if doubtful := overall.undecided + overall.untouched:
        yield f"{_rows(doubtful)} couldn't be fully attacked, and can't count as robust."
    worst = min(single, key=_faithful_figure)
    if len(single) > 1 and worst.success_rate:
        yield f"It is weakest against {worst.attack}, which leaves {worst.robust_accuracy:.0%}."
    for result in single:
        if result.certified_accuracy is not None:
            yield (
                f"Against changes like {result.attack}'s, the truth lies between the {result.certified_accuracy:.0%} "
                f"that are certified and the {result.robust_accuracy:.0%} that survived."
            )


def _faithful_figure(result: AttackResult) -> tuple[float, float]:
    """Successes that changed the meaning, and rows that couldn't be attacked, show no weakness."""
    kept = result.robust_accuracy if result.judged_robust_accuracy is None else result.judged_robust_accuracy
    return kept + result.untouched / result.rows, result.robust_accuracy


def findings(model: ModelResult, results: Sequence[AttackResult], names: Mapping[str, str]) -> Iterator[str]:
    """What a reader must know about one model. `names` are the models' short names."""
    name, base = names[model.model], names.get(model.base or "", "")
    if model.trivial:
        yield (
            f"{name} is no better than the commonest label: it is right on {model.accuracy:.1%} of {model.rows} clean "
            "rows. A model that ignores its input survives every attack, so train a better one first."
        )
    if losses := _clean_losses(model):
        chance = "" if (model.p_value or 0) < SIGNIFICANCE else " The overall difference is within chance."
        yield f"{name} has a clean loss against {base}, on {model.rows} rows: {'; '.join(losses)}.{chance}"
    yield from _comparison(name, base, results)
    for reason in dict.fromkeys(model.not_tried.values()):
        attacks = ", ".join(attack for attack, why in model.not_tried.items() if why == reason)
        yield f"{name} {reason}, so these attacks couldn't be tried: {attacks}. Its figures don't cover them."
    for result in _single(results):
        yield from _caveats(name, result)


def _single(results: Sequence[AttackResult]) -> list[AttackResult]:
    return [result for result in results if result.attack != ALL_ATTACKS]


def _rows(count: int) -> str:
    return f"{count} row{'s' * (count != 1)}"


def _clean_losses(model: ModelResult) -> list[str]:
    figures = {"accuracy": (model.base_accuracy, model.accuracy)}
    figures |= {f"recall of {name}": (c.base_recall, c.recall or 0) for name, c in model.per_class.items()}
    return [f"{what} falls from {old:.1%} to {new:.1%}" for what, (old, new) in figures.items() if old and new < old]


def _real_gain(result: AttackResult) -> float:
    return result.gain if result.gain and (result.p_value or 0) < SIGNIFICANCE else 0


def _comparison(name: str, base: str, results: Sequence[AttackResult]) -> Iterator[str]:
    gains = [f"{r.attack} ({100 * _real_gain(r):+.1f} points)" for r in results if _real_gain(r) > 0]
    losses = [f"{r.attack} ({100 * _real_gain(r):+.1f} points)" for r in results if _real_gain(r) < 0]
    if gains:
        yield f"{name} is really more robust than {base} under {', '.join(gains)}."
    if losses:
        yield f"{name} is less robust than {base} under {', '.join(losses)}."
    if not gains and not losses and any(result.gain is not None for result in results):
        yield f"{name} shows no significant difference from {base} in the worst case."


def _caveats(name: str, result: AttackResult) -> Iterator[str]:
    if result.masking:
        meaning = "That part of its gain is masking" if _real_gain(result) > 0 else "The difference is only masking"
        yield (
            f"{name} seems {result.views['deployed'].robust_accuracy:.1%} robust to {result.attack} from the "
            f"output that it serves, but is {result.robust_accuracy:.1%} in the worst case. {meaning}."
        )
    if result.undecided:
        yield (
            f"{name}: on {result.undecided} of {result.rows} rows, {result.attack} ran out of queries or failed. "
            "They don't count as robust, so the true figure may be higher. Raise --query-budget, and see "
            "examples.jsonl for errors."
        )
    if result.untouched:
        yield (
            f"{name}: {result.untouched} of {result.rows} rows couldn't be attacked by {result.attack}, which found "
            "nothing to edit: they are too short for its limits, or hold no word that it knows. They don't count as "
            "robust."
        )
