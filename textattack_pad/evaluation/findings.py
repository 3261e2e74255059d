"""What the figures mean, in plain words."""

from collections.abc import Iterator, Sequence

from textattack_pad.results import ALL_ATTACKS, AttackResult

SIGNIFICANCE = 0.05


def findings(results: Sequence[AttackResult]) -> list[str]:
    models = dict.fromkeys(result.model for result in results)
    return [line for model in models for line in _about([result for result in results if result.model == model])]


def _has_gained(result: AttackResult) -> bool:
    return result.gain is not None and result.gain > 0 and (result.p_value or 0) < SIGNIFICANCE


def _about(results: list[AttackResult]) -> Iterator[str]:
    """Findings on one model. Its last result covers all the attacks."""
    overall, model = results[-1], results[-1].model
    single = [result for result in results if result.attack != ALL_ATTACKS]
    if overall.base:
        gains = [f"{r.attack} ({100 * r.gain:+.1f} points)" for r in results if r.gain and _has_gained(r)]
        losses = [
            f"{r.attack} ({100 * r.gain:+.1f} points)"
            for r in results
            if r.gain and r.gain < 0 and (r.p_value or 0) < SIGNIFICANCE
        ]
        if gains:
            yield f"{model} is really more robust than {overall.base} under {', '.join(gains)}."
        if losses:
            yield f"{model} is less robust than {overall.base} under {', '.join(losses)}."
        if not gains and not losses:
            yield f"{model} shows no significant difference from {overall.base} in the worst case."
    for result in single:
        if result.masking:
            verdict = "That part of its gain is masking" if _has_gained(result) else "The difference is only masking"
            yield (
                f"{model} seems {result.views['deployed'].robust_accuracy:.1%} robust to {result.attack} from the "
                f"output that it serves, but is {result.robust_accuracy:.1%} in the worst case. {verdict}."
            )
        if result.undecided:
            yield (
                f"{model}: on {result.undecided} of {result.rows} rows, {result.attack} ran out of queries or failed. "
                "They don't count as robust, so the true figure may be higher. Raise --query-budget, and see "
                "examples.jsonl for errors."
            )
