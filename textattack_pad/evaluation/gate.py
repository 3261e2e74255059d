"""`--fail-under`: the floors that robust accuracy must reach."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from textattack_pad.errors import SettingError
from textattack_pad.results import ALL_ATTACKS, AttackResult, ModelResult
from textattack_pad.settings.common import require_range

Floors = float | str | Sequence[float | str] | Mapping[str, float]


def read_floors(fail_under: Floors) -> dict[str, float]:
    """A percentage for each attack, from `PERCENT` or `ATTACK=PERCENT`. A bare one is for all attacks together."""
    if isinstance(fail_under, Mapping):
        fail_under = [f"{attack}={percent}" for attack, percent in fail_under.items()]
    floors: dict[str, float] = {}
    for floor in [fail_under] if isinstance(fail_under, str | int | float) else fail_under:
        attack, _, number = str(floor).rpartition("=")
        attack = attack or ALL_ATTACKS
        try:
            percent = float(number.removesuffix("%"))
        except ValueError:
            raise SettingError(f"Can't read --fail-under {floor}. Give PERCENT or ATTACK=PERCENT.") from None
        require_range("fail_under", percent, 0, 100)
        floors[attack] = max(percent, floors.get(attack, 0))
    return floors


def require_planned(floors: Collection[str], attacks: Collection[str]) -> None:
    for attack in set(floors) - {ALL_ATTACKS, *attacks}:
        raise SettingError(
            f"--fail-under names {attack!r}, but the attacks are {', '.join(attacks)}. Add it with --attack."
        )


def failures(floors: Mapping[str, float], model: ModelResult, results: Sequence[AttackResult]) -> Iterator[str]:
    """The floors that one model misses. `results` are its own, and the last covers all its attacks."""
    name = model.short_name
    by_attack = {result.attack: result for result in results} | {ALL_ATTACKS: results[-1]}
    if model.trivial and any(floors.values()):
        yield f"{name} is no better than the commonest label."
    for attack, floor in floors.items():
        if attack not in by_attack:
            yield f"{name} couldn't be attacked with {attack}."
        elif round(percent := 100 * by_attack[attack].robust_accuracy, 9) < floor:
            under = "all attacks" if attack == ALL_ATTACKS else attack
            yield f"{name} keeps {percent:.1f}% under {under}, which is below {floor:g}%."
