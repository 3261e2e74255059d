"""Mapping the labels that a data set holds to the classes that a model has."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from textattack_pad.errors import DataError, SettingError

Label = int | str

_UNLABELLED = -1
_WHOLE_NUMBER = re.compile(r"(?:label_(?=\d))?([+-]?\d{1,18})(?:[.,]0*)?(?:e\+?0+)?", re.IGNORECASE)
_NO_LABEL = ("", "-", "nan", "#n/a")  # SNLI writes a dash where its annotators disagreed
_TRUTH_VALUES = {"false": 0, "true": 1}
_SHORTEST_ABBREVIATION = 3


def parse_label(value: Any) -> Label | None:
    """A cell's label as a number or a lower-case name, or None where it has none."""
    text = "" if value is None else " ".join(str(value).split()).casefold().replace("−", "-")
    if text in _NO_LABEL:
        return None
    number = _WHOLE_NUMBER.fullmatch(text)
    return int(number[1]) if number else _TRUTH_VALUES.get(text, text)


def map_labels(
    places: Mapping[Label, str], model_names: Sequence[str] | None, declared: Sequence[str], given: Sequence[str]
) -> tuple[dict[Label, int], tuple[str, ...]]:
    """Each label's class (leaving out -1 where it means "unlabelled"), and the classes' names.

    Args:
        places: Where each distinct label first occurs, for messages.
        model_names: The model's classes in order, or None to take the classes from the data.
        declared: The source's own names for the labels 0, 1, ...
        given: The user's `--label-names`, which win over `declared`.
    """
    names = given or declared
    if names:
        meanings, ordered_names = _meanings(places, names)
    else:
        _refuse_signed_labels(places, len(model_names) if model_names else 2)
        meanings = {label: label for label in places if label != _UNLABELLED}
        ordered_names = []
    classes = tuple(model_names or ordered_names or _classes_of(meanings, places))
    by_position = _class_positions(ordered_names, classes, trusted=bool(given))
    mapping = {}
    for label, meaning in meanings.items():
        index = by_position.get(meaning) if by_position else _find_class(meaning, classes)
        if index is None:
            raise _unknown_label(meaning, places[label], list(meanings.values()), classes)
        mapping[label] = index
    return mapping, classes


def map_against_rest(
    places: Mapping[Label, str], model_names: Sequence[str] | None, declared: Sequence[str], given: Sequence[str]
) -> tuple[dict[Label, int], tuple[str, ...]]:
    """As `map_labels`, for the classes ("not X", "X"): any name but X is class 0."""
    assert model_names is not None
    if not (given or declared) and all(isinstance(label, int) for label in places):
        return map_labels(places, model_names, declared, given)
    mapping, names = map_labels(places, None, declared, given)
    caught = _find_name(model_names[1], names)
    if caught is None:
        return map_labels(places, model_names, declared, given)
    return {label: int(index == caught) for label, index in mapping.items()}, tuple(model_names)


def _meanings(places: Mapping[Label, str], names: Sequence[str]) -> tuple[dict[Label, Label], list[str]]:
    """What each label stands for, given names in the labels' order or `VALUE=NAME` items; and the names in order."""
    lookup: dict[Label | None, str]
    if all("=" in item for item in names):
        lookup = {parse_label(item.partition("=")[0]): item.partition("=")[2].strip() for item in names}
    else:
        if len(set(map(parse_label, names))) < len(names):
            raise SettingError(f"The label names {', '.join(names)} repeat a name. To merge labels, use VALUE=NAME.")
        lookup = dict(zip(_numbering(places, len(names)), names, strict=True))
    ordered = list(dict.fromkeys(lookup.values()))
    meanings: dict[Label, Label] = {}
    for label, place in places.items():
        index = _find_name(label, ordered) if isinstance(label, str) else None
        if label in lookup:
            meanings[label] = lookup[label]
        elif index is not None:
            meanings[label] = ordered[index]
        elif label != _UNLABELLED:
            raise DataError(
                f"{place}: the label {_shown(label)} is not among the label names {', '.join(names)}. "
                "Correct the row, or give every label a meaning with --label-names VALUE=NAME,VALUE=NAME."
            )
    return meanings, ordered


def _numbering(places: Mapping[Label, str], count: int) -> Sequence[int]:
    """The numbers that `count` names stand for: 0, 1, ... unless the data holds just that many others."""
    numbers = sorted(label for label in places if isinstance(label, int))
    labelled = [number for number in numbers if number != _UNLABELLED]
    if len(labelled) == count:
        return labelled
    return numbers if numbers == [-1, 1] and count == 2 else range(count)


def _refuse_signed_labels(places: Mapping[Label, str], class_count: int) -> None:
    """In data labelled -1 and 1, or -1, 0 and 1 for three classes, -1 is more likely a class than a gap."""
    if set(places) == {-1, 1} or (set(places) == {-1, 0, 1} and class_count == 3):
        raise DataError(
            f"{places[-1]}: the label -1 could be a class or mean 'unlabelled'. Say which labels are classes, "
            "as in --label-names=-1=negative,1=positive."
        )


def _classes_of(labels: Mapping[Label, Label], places: Mapping[Label, str]) -> list[str]:
    """Class names for a new head: the data's distinct labels, sorted."""
    ordered = sorted(labels, key=lambda label: (isinstance(label, str), label))
    for label in ordered:
        if re.fullmatch(r"[+-]?\d*[.,]\d+", str(label)) or type(label) is not type(ordered[0]):
            raise DataError(
                f"{places[label]}: the label {_shown(label)} can't be a class; classes are all whole numbers or all "
                "names. Correct the row, or choose another column with --label-column."
            )
    if len(ordered) == 1:
        raise DataError(f"{places[ordered[0]]}: every row has this row's label. Give examples of two or more classes.")
    numbered_from_zero = ordered == list(range(len(ordered)))
    return [f"LABEL_{label}" if numbered_from_zero else str(label) for label in ordered]


def _class_positions(names: Sequence[str], classes: Sequence[str], trusted: bool) -> dict[Label, int]:
    """Classes by the names' order, where the names themselves can't be matched and the order can be believed."""
    matches = [_find_class(name, classes) for name in names]
    if None not in matches or len(names) != len(classes):
        return {}
    contradicted = any(match not in (None, position) for position, match in enumerate(matches))
    nameless_model = [parse_label(name) for name in classes] == list(range(len(classes)))
    if contradicted or not (trusted or nameless_model):
        return {}
    return {name: position for position, name in enumerate(names)}


def _find_class(meaning: Label, classes: Sequence[str]) -> int | None:
    label = parse_label(meaning)
    if not isinstance(label, int):
        return _find_name(label or "", classes)
    numbers = [parse_label(name) for name in classes]
    if all(isinstance(number, int) for number in numbers):  # classes called "1" to "5" are matched by name
        return numbers.index(label) if label in numbers else None
    return label if 0 <= label < len(classes) else None


def _find_name(name: str, names: Sequence[str]) -> int | None:
    """The one name that equals `name` but for case and separators, or else abbreviates it or is abbreviated by it."""
    wanted, *keys = (re.sub(r"[\s_-]+", " ", text.casefold()).strip() for text in (name, *names))
    found = [index for index, key in enumerate(keys) if key == wanted] or [
        index for index, key in enumerate(keys) if _abbreviates(wanted, key) or _abbreviates(key, wanted)
    ]
    return found[0] if len(found) == 1 else None


def _abbreviates(short: str, long: str) -> bool:
    return len(short) >= _SHORTEST_ABBREVIATION and long.startswith(short) and long.isalpha()


def _unknown_label(label: Label, place: str, labels: Sequence[Label], classes: Sequence[str]) -> DataError:
    held = sorted({_shown(label) for label in labels})
    return DataError(
        f"{place}: the label {_shown(label)} is not one of the model's {len(classes)} classes "
        f"({', '.join(classes[:20])}); the data holds {', '.join(held[:10])}{', ...' if len(held) > 10 else ''}. "
        "Correct the row, or say what each label means with --label-names VALUE=CLASS,VALUE=CLASS."
    )


def _shown(label: Label) -> str:
    return repr(label[:40] if isinstance(label, str) else label)
