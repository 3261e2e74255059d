"""Models that aren't ours and aren't transformers', seen through a function from texts to their output."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import xxhash
from more_itertools import chunked

from textattack_pad.errors import ModelError, PADError, first_line
from textattack_pad.models.classifier import Capability, Classifier
from textattack_pad.models.close_calls import Logits
from textattack_pad.models.head import Head
from textattack_pad.text import Text

_PROBES = (
    "a good film with a lovely story and a great cast",
    "the plot was dull , slow and very bad",
    "Call now to claim your free prize!",
    "See you at home after work.",
    "you are a stupid fool and nobody likes you",
    "The company reported higher sales after the team won the election.",
)
"""What a model makes of these shows the form of its output, and tells it from other models."""

_BATCH_TEXTS = 32  # TextAttack's own batch, which wrappers are written for
_ROUNDED_DECIMALS = 4
_SMALLEST_PROBABILITY = 1e-300
_SUM_TOLERANCE = 0.02  # rounded probabilities needn't sum to exactly 1


class _Form(NamedTuple):
    kind: Literal["labels", "probabilities", "logits"]
    names: tuple[str, ...]
    answers: np.ndarray
    """To the probes."""


class OutsideClassifier(Classifier):
    """`function` returns, for a list of texts, rows of probabilities or logits, one number each, or labels.

    Rows may also be transformers' lists of `{"label", "score"}`. The function is first called when something about
    the model has to be known.
    """

    def __init__(
        self,
        function: Callable[[list[Text]], Any],
        label_names: Sequence[str] | None = None,
        multi_label: bool = False,
        mask_token: str = "",
        likely_names: Sequence[str] | None = None,
    ) -> None:
        """`likely_names` stand in for `label_names` if there are as many of them as scores."""
        self._likely_names = () if likely_names is None else tuple(map(str, likely_names))
        self._function, self._multi_label, self.mask_token = function, multi_label, mask_token
        self._names = None if label_names is None else tuple(map(str, label_names))

    @cached_property
    def head(self) -> Head:  # type: ignore[override]
        kind, names, answers = self._form
        if kind == "labels" or answers.shape[1] > 1:
            return Head.of(names, self._multi_label)
        return Head.of(names) if len(names) == 1 else Head.of(["LABEL_0"]).renamed(names)

    def network_capabilities(self) -> set[Capability]:
        kind, _, answers = self._form
        if kind == "labels":
            return set()
        rounded = kind == "probabilities" and np.abs(answers - answers.round(_ROUNDED_DECIMALS)).max() < 1e-7
        return set() if rounded else {"scores"}

    def network_identity(self) -> str:
        kind, names, answers = self._form
        shown = answers if kind == "labels" else answers.round(_ROUNDED_DECIMALS) + 0.0
        return xxhash.xxh3_128_hexdigest(ascii([names, shown.tolist()]).encode())

    def network_logits(self, texts: Sequence[Text], precision: str, until_decided: bool, draw: int | None) -> Logits:
        parts = [self._as_logits(self._ask(batch, self._form.names)[0]) for batch in chunked(texts, _BATCH_TEXTS)]
        return Logits(np.concatenate(parts)[None])

    @cached_property
    def _form(self) -> _Form:
        try:
            answers, names = self._ask(list(_PROBES), self._names)
        except ModelError as error:
            try:
                answers, names = self._ask(list(zip(_PROBES, reversed(_PROBES), strict=True)), self._names)
            except ModelError:
                raise error from error.__cause__
        if answers.ndim == 1:
            if names is None and answers.dtype.kind not in "biu":
                raise ModelError(
                    f"The model returns labels such as {str(answers[0])!r}, which doesn't show all its classes. "
                    "List them with label_names."
                )
            return _Form("labels", names or _numbered(max(2, int(answers.max()) + 1)), answers)
        width = answers.shape[1]
        names = names or (self._likely_names if len(self._likely_names) == width else _numbered(width))
        if len(names) not in (width, max(width, 2)):
            raise ModelError(
                f"The model returns {width} scores a text, but has {len(names)} label names. Correct them."
            )
        in_range = ((answers >= 0) & (answers <= 1)).all()
        are_probabilities = in_range if width == 1 or self._multi_label else _are_distributions(answers).all()
        return _Form("probabilities" if are_probabilities else "logits", names, answers)

    def _ask(self, texts: list[Text], names: tuple[str, ...] | None) -> tuple[np.ndarray, tuple[str, ...] | None]:
        """Labels `[texts]` or float64 scores `[texts, outputs]`, and the names that go with them."""
        try:
            output = self._function(texts)
            rows = [_plain(row) for row in _plain(output)]
            if rows and isinstance(rows[0], Mapping) and "label" in rows[0]:
                rows = [row["label"] for row in rows]
            elif rows and isinstance(rows[0], list) and isinstance(rows[0][0], Mapping):
                rows = [{entry["label"]: entry["score"] for entry in row} for row in rows]
            if rows and isinstance(rows[0], Mapping):
                names = names or tuple(sorted(rows[0]))
                rows = [[row[name] for name in names] for row in rows]
            answers = np.array(rows)
            if answers.dtype.kind == "f" or answers.ndim > 1:
                answers = answers.astype(np.float64).reshape(len(rows), -1)
        except PADError:
            raise
        except Exception as error:  # the user's code may raise anything
            raise ModelError(
                f"The model failed on a list of texts ({type(error).__name__}: {first_line(error)}). "
                "It must take a list of texts, and return scores or a label for each."
            ) from error
        if len(answers) != len(texts) or not answers.size or (answers.ndim > 1 and np.isnan(answers).any()):
            raise ModelError(
                f"For {len(texts)} texts the model returned {output!r:.100}. It must return one row of numbers, none "
                "of them NaN, or one label for each text."
            )
        return answers, names

    def _as_logits(self, answers: np.ndarray) -> np.ndarray:
        kind, names, probed = self._form
        if answers.shape[1:] != probed.shape[1:]:
            raise ModelError("The form of the model's output changes between calls. Return the same form every time.")
        if kind == "labels":
            return _log(np.eye(len(names))[[_class_of(label, names) for label in answers.tolist()]])
        if not self.head.independent:
            # Each row is judged alone, so that a text's answer doesn't depend on its company.
            as_probabilities = _are_distributions(answers)[:, None] & (kind == "probabilities")
            return np.where(as_probabilities, _log(answers), answers.clip(-1e30, 1e30))
        if kind == "logits":
            return answers.clip(-1e30, 1e30)
        if ((answers < 0) | (answers > 1)).any():
            raise ModelError("The model's scores were probabilities at first, but aren't now. Return probabilities.")
        return _log(answers) - _log(1 - answers)


def _plain(value: Any) -> Any:
    """An array, tensor or data frame as Python's lists and numbers, from any device and with any gradient."""
    value = value.to_numpy() if hasattr(value, "to_numpy") else value
    return value.tolist() if hasattr(value, "tolist") else value


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"LABEL_{index}" for index in range(count))


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.clip(_SMALLEST_PROBABILITY))


def _are_distributions(rows: np.ndarray) -> np.ndarray:
    return (rows >= 0).all(axis=1) & (np.abs(rows.sum(axis=1) - 1) <= _SUM_TOLERANCE)


def _class_of(label: Any, names: tuple[str, ...]) -> int:
    if str(label) in names:
        return names.index(str(label))
    if isinstance(label, int) and 0 <= label < len(names):
        return int(label)
    raise ModelError(
        f"The model returned the label {label!r:.60}, but its classes are {', '.join(names)}. "
        "List them all with label_names."
    )
