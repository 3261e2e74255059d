"""The criterion of success as a TextAttack goal function."""

from collections.abc import Sequence
from typing import Any

import torch
from more_itertools import chunked
from textattack.goal_function_results import GoalFunctionResultStatus
from textattack.goal_functions import UntargetedClassification

from textattack_pad.attacks.parts.criterion import Criterion
from textattack_pad.attacks.parts.insight import Insight
from textattack_pad.text import Text

Result = Any
"""A TextAttack `GoalFunctionResult`."""

_BATCH_TEXTS = 32  # TextAttack's own, which wrappers are written for
_OUR_BATCH_TEXTS = 256  # our classifiers sort them by length, and make smaller batches


def flipped(result: Result) -> bool:
    return bool(result.goal_status == GoalFunctionResultStatus.SUCCEEDED)


class FlipLabel(UntargetedClassification):
    """Untargeted classification for any wrapper, in float64 so that confident logits keep their slope."""

    criterion: Criterion

    def __init__(self, model_wrapper: Any, query_budget: int | None, adaptive: bool | None = None) -> None:
        # The stock constructor fails on a wrapper without a `model`, and warns about every class it doesn't know.
        self.model, self.insight = model_wrapper, Insight(model_wrapper, adaptive)
        self.query_budget = query_budget or float("inf")
        self.batch_size = _OUR_BATCH_TEXTS if self.insight.classifier.max_length else _BATCH_TEXTS
        self.maximizable, self.allow_skip, self.target_max_score = False, True, None
        self.use_cache = False  # the search remembers its answers
        self._has_one_output = False

    def begin(self, text: Any, criterion: Criterion) -> Result:
        """Turn to a new row, and return the victim's answer to it."""
        self.criterion = criterion
        if self.insight.mixture:
            self.insight.mixture.begin(criterion.original, criterion.label)
        return self.init_attack_example(text, criterion.label)[0]

    def _is_goal_complete(self, model_output: torch.Tensor, attacked_text: Any) -> bool:
        return self.criterion.is_fooled(attacked_text.tokenizer_input, int(model_output.argmax()))

    def _call_model_uncached(self, attacked_text_list: Sequence[Any]) -> list[torch.Tensor]:
        batches = chunked((text.tokenizer_input for text in attacked_text_list), self.batch_size)
        return [row for batch in batches for row in self._probabilities(batch)]

    def _probabilities(self, texts: list[Text]) -> torch.Tensor:
        """`[texts, classes]`."""
        if self._has_one_output:  # a sigmoid, its logit or a label: the classifier finds out which
            return torch.from_numpy(self.insight.classifier.probabilities(texts))
        output = (self.insight.mixture or self.model)(texts)
        rows = [torch.as_tensor(row, dtype=torch.float64) for row in output]  # of a tensor, an array or a list
        scores = torch.stack(rows).detach().cpu().reshape(len(texts), -1)
        if scores.shape[1] == 1:
            self._has_one_output = True
            return self._probabilities(texts)
        are_probabilities = (scores >= 0).all() and ((scores.sum(dim=1) - 1).abs() < 1e-4).all()
        return scores if are_probabilities else scores.softmax(dim=1)
