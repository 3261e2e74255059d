"""Finding the text and label columns by name."""

import re
from collections.abc import Iterable, Sequence

from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Table
from textattack_pad.errors import DataError, SettingError

_PAIRS = (
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("sentencea", "sentenceb"),
    ("question1", "question2"),
    ("text1", "text2"),
    ("texta", "textb"),
    ("text", "textpair"),
    ("question", "sentence"),
    ("question", "passage"),
)
_TEXTS = (
    "text", "texts", "sentence", "review", "reviewtext", "reviewbody", "content", "comment", "commenttext",
    "message", "tweet", "body", "document", "phrase", "utterance", "sms", "input",
)  # fmt: skip
# A column of the first group wins over one of the second.
_LABELS = (("label", "labels", "goldlabel"), ("class", "target", "sentiment", "polarity", "category", "intent", "y"))


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


def text_keys(source: DataSource) -> set[str]:
    """The names that the text columns may have."""
    return set(map(column_key, source.text_columns)) or set(_TEXTS).union(*_PAIRS)


def label_keys(source: DataSource, sure: bool = False) -> set[str]:
    """The names that the label column may have. The `sure` ones are unlikely to be a cell's value."""
    asked = [column_key(source.label_column)] if source.label_column else []
    return {*asked, *_LABELS[0], *(() if sure else _LABELS[1])}


def find_text_columns(table: Table, source: DataSource) -> tuple[str, ...]:
    if len(source.text_columns) > 2:
        raise SettingError(f"{len(source.text_columns)} text columns were given. Give --text-column once or twice.")
    if source.text_columns:
        return tuple(_named(table, name, "--text-column") for name in source.text_columns)
    if not source.header and len(table.columns) == 1:
        return (table.columns[0],)
    keys = set(map(column_key, table.columns))
    pairs = [pair for pair in _PAIRS if keys.issuperset(pair)]
    if len(pairs) == 1:
        return tuple(_named(table, name, "--text-column") for name in pairs[0])
    found = _matching(table, set(_TEXTS).union(*pairs))
    if len(found) == 1:
        return (found[0],)
    raise _unsettled(table, source, "text", found, "--text-column (twice for a pair)")


def find_label_column(table: Table, source: DataSource, caught: str | None = None) -> str:
    if source.label_column:
        return _named(table, source.label_column, "--label-column")
    groups = ([column_key(caught)] if caught else [], *_LABELS)
    found = next(filter(None, (_matching(table, keys) for keys in groups)), list(table.class_names))
    if len(found) == 1:
        return found[0]
    raise _unsettled(table, source, "label", found, "--label-column")


def _unsettled(table: Table, source: DataSource, role: str, found: Sequence[str], option: str) -> DataError:
    if found:
        problem = f"more than one possible {role} column: {_listed(found)}"
    elif role == "label" and len(table.columns) == 1:
        return DataError(f"{table.name} holds only texts, and labels are needed. Give a table with a label column.")
    else:
        problem = _lacks(table, f"usual {role} column")
    advice = f"Name it with {option}."
    if role == "text" and not found and table.row_word == "line":
        advice += " If there is no header, add --no-header." if source.header else ""
        advice += " Delete any title above the header." if source.header and len(table.columns) == 1 else ""
        advice += " If each line is one text, pass --data-format lines."
    return DataError(f"{table.name} has {problem}. {advice}")


def _named(table: Table, name: str, option: str) -> str:
    found = [column for column in table.columns if column == name] or _matching(table, [column_key(name)])
    if not found:
        raise DataError(f"{table.name} has {_lacks(table, f'column {name!r}')}. Give one of them to {option}.")
    if len(found) > 1:
        raise DataError(f"{table.name} has {len(found)} columns called {name!r}. Rename all but one.")
    return found[0]


def _matching(table: Table, keys: Iterable[str]) -> list[str]:
    wanted = set(keys)
    return [column for column in table.columns if column_key(column) in wanted]


def _lacks(table: Table, what: str) -> str:
    return f"no {what}; its columns are {_listed(table.columns)}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:20]) + (", ..." if len(names) > 20 else "")
