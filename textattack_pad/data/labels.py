"""Mapping the labels that a data set holds to the classes that a model has."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from textattack_pad.errors import DataError, SettingError

Label = int | str | tuple["Label", ...]
"""A tuple holds all the labels of a multi-label row."""
Classes = tuple[dict[Label, int], tuple[str, ...]]
"""Each label's class, leaving out -1 where it means "unlabelled"; and the classes' names."""

LOG = logging.getLogger(__name__)

_UNLABELLED = -1
_WHOLE_NUMBER = re.compile(r"(?:label_(?=\d))?([+-]?\d{1,18})(?:[.,]0*)?(?:e\+?0+)?", re.IGNORECASE)
_NO_LABEL = ("", "-", "nan", "#n/a")  # SNLI writes a dash where its annotators disagreed
_TRUTH_VALUES = {"false": 0, "true": 1}
_SHORTEST_ABBREVIATION = 3
_OFTEN_ABBREVIATED = ("positive", "negative", "neutral", "entailment", "contradiction", "subjective", "objective")


class LabelColumn(NamedTuple):
    places: Mapping[Label, str]  # where each distinct label first occurs, for messages
    counts: Counter[Label | None]
    declared: Sequence[str]  # the source's own names for the labels 0, 1, ...
    given: Sequence[str]  # the user's --label-names, which win over those


def parse_label(value: Any) -> Label | None:
    """A cell's label as a number or a lower-case name, or None where it has none."""
    if isinstance(value, list):
        return tuple(label for label in map(parse_label, value) if label is not None)
    text = "" if value is None else " ".join(str(value).split()).casefold().replace("−", "-")
    if text in _NO_LABEL:
        return None
    number = _WHOLE_NUMBER.fullmatch(text)
    return int(number[1]) if number else _TRUTH_VALUES.get(text, unicodedata.normalize("NFC", text))


def map_labels(column: LabelColumn, model_names: Sequence[str] | None) -> Classes:
    """Match the labels to the model's classes, or with None take the classes from the data."""
    places = column.places
    for label, place in places.items():
        if isinstance(label, tuple):
            raise DataError(
                f"{place}: the label is a list. Give each row one label, or for a multi-label model pass --catch."
            )
    meanings, ordered_names = _meanings(column, model_names)
    classes = tuple(model_names or ordered_names or _classes_of(meanings, places))
    by_position = _class_positions(ordered_names, classes, trusted=bool(column.given))
    mapping = {}
    for label, meaning in meanings.items():
        index = by_position.get(meaning) if by_position else _find_class(meaning, classes)
        if index is None:
            raise _unknown_label(meaning, places[label], list(meanings.values()), classes)
        mapping[label] = index
    return mapping, classes


def map_against_rest(column: LabelColumn, classes: Sequence[str]) -> Classes:
    """Match the labels to ("not X", "X"): class 1 if a label is X or a list that holds X, and 0 for any other name."""
    items = {label: _items(label) for label in column.places}
    places = {item: column.places[label] for label in reversed(items) for item in items[label]}
    meanings, names = _meanings(column._replace(places=places), classes)
    named = [*names, *(meaning for meaning in meanings.values() if isinstance(meaning, str))]
    caught = {name for name in named if _plain(name) == _plain(classes[1])}
    if not caught:  # only 0 and 1 can still make sense
        if listed := next((label for label in items if isinstance(label, tuple) and label), None):
            raise _unknown_label(listed, column.places[listed], list(places), classes)
        return map_labels(column, classes)
    for item, meaning in meanings.items():
        if isinstance(meaning, int) and meaning not in (0, 1):
            raise _unknown_label(meaning, places[item], list(places), classes)
    known = {label: parts for label, parts in items.items() if meanings.keys() >= set(parts)}
    mapping = {label: int(any(meanings[part] in (1, *caught) for part in parts)) for label, parts in known.items()}
    return mapping, tuple(classes)


def _items(label: Label) -> tuple[Label, ...]:
    """The labels in a cell, which a CSV file lists as `a|b`, `a, b` or `['a', 'b']`."""
    if isinstance(label, str) and re.search(r"[,;|[]", label):
        label = parse_label([item.strip("[]'\" ") for item in re.split(r"[,;|]", label)]) or ()
    return label if isinstance(label, tuple) else (label,)


def _meanings(column: LabelColumn, model_names: Sequence[str] | None) -> tuple[dict[Label, Label], list[str]]:
    """What each label stands for; and the given or declared names, if any, in order."""
    places, names = column.places, column.given or column.declared
    lookup: dict[Label | None, str]
    if not names:
        is_class = _UNLABELLED in map(parse_label, model_names or ()) or any(n < _UNLABELLED for n in _numbers(places))
        if not is_class:
            _doubt_minus_one(column, len(model_names or ()))
        return {label: label for label in places if is_class or label != _UNLABELLED}, []
    if column.given and all("=" in item for item in names):
        lookup = {parse_label(item.partition("=")[0]): item.partition("=")[2].strip() for item in names}
    else:
        if len(set(map(parse_label, names))) < len(names):
            raise SettingError(f"The label names {', '.join(names)} repeat a name. To merge labels, use VALUE=NAME.")
        lookup = dict(zip(_numbering(places, len(names)) if column.given else range(len(names)), names, strict=True))
        if column.given and _UNLABELLED not in lookup:
            _doubt_minus_one(column, len(names))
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


def _numbers(places: Mapping[Label, str]) -> list[int]:
    return sorted(label for label in places if isinstance(label, int))


def _numbering(places: Mapping[Label, str], count: int) -> Sequence[int]:
    """The numbers that `count` names stand for: 0, 1, ... unless the data holds just that many others."""
    numbers = _numbers(places)
    labelled = [number for number in numbers if number != _UNLABELLED]
    if len(numbers) == count and (numbers == [-1, 1] or numbers[-1] - numbers[0] == count - 1):
        return numbers
    return labelled if len(labelled) == count else range(count)


def _doubt_minus_one(column: LabelColumn, class_count: int) -> None:
    """-1 marks unlabelled rows, but is also the usual number for "negative". `class_count` is 0 for a new head."""
    numbers = _numbers(column.places)
    if _UNLABELLED not in numbers or len(numbers) == 1 or (class_count > 2 and numbers[-1] == class_count - 1):
        return
    count, rows = column.counts[_UNLABELLED], column.counts.total()
    doubt = f"{column.places[_UNLABELLED]}: the label -1 could be a class or mean 'unlabelled'."
    remedy = (
        "Say which labels are classes, as in --label-names=-1=negative,0=neutral,1=positive, "
        "or --label-names=0=negative,1=positive to leave the -1 rows out."
    )
    common = count > 2 + rows / 20 or count >= rows / 3
    if common or numbers == [-1, 1] or len(numbers) == class_count > 2:
        raise DataError(f"{doubt} {remedy}")
    LOG.warning("%s It is rare (%d of %d rows), so it is taken as unlabelled. %s", doubt, count, rows, remedy)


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
        return _find_name(str(meaning), classes)
    numbers = [parse_label(name) for name in classes]
    if all(isinstance(number, int) for number in numbers):  # classes called "1" to "5" are matched by name
        return numbers.index(label) if label in numbers else None
    return label if 0 <= label < len(classes) else None


def _find_name(name: str, names: Sequence[str]) -> int | None:
    """The one of `names` that `name` equals but for case and separators, or else abbreviates."""
    wanted, *keys = map(_plain, (name, *names))
    found = [index for index, key in enumerate(keys) if key == wanted] or [
        index
        for index, key in enumerate(keys)
        if _abbreviates(wanted, key) or (wanted in _OFTEN_ABBREVIATED and _abbreviates(key, wanted))
    ]
    return found[0] if len(found) == 1 else None


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name.casefold())).strip()


def _abbreviates(short: str, long: str) -> bool:
    negated = long.endswith(("less", "free"))
    return len(short) >= _SHORTEST_ABBREVIATION and long.startswith(short) and long.isalpha() and not negated


def _unknown_label(label: Label, place: str, labels: Sequence[Label], classes: Sequence[str]) -> DataError:
    held = sorted({_shown(label) for label in labels})
    return DataError(
        f"{place}: the label {_shown(label)} is not one of the model's {len(classes)} classes "
        f"({', '.join(classes[:20])}); the data holds {', '.join(held[:10])}{', ...' if len(held) > 10 else ''}. "
        "Correct the row, or say what each label means with --label-names VALUE=CLASS,VALUE=CLASS."
    )


def _shown(label: Label) -> str:
    return repr(label[:40] if isinstance(label, str) else label)
