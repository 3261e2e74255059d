"""Models and data in the forms that TextAttack takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from textattack_pad.data import Examples
from textattack_pad.errors import ModelError
from textattack_pad.host import textattack
from textattack_pad.loading import as_classifier, load
from textattack_pad.models.classifier import Classifier
from textattack_pad.settings.common import SCORES, require_choice
from textattack_pad.text import Text
from textattack_pad.voting import SCORERS, vote

PAIR_COLUMNS = ("premise", "hypothesis")  # the stock recipes protect a first field only under these names


class PADModelWrapper(textattack.models.wrappers.ModelWrapper):
    """Anything that `load` takes, as a TextAttack victim. The argmax of its scores is always the served label.

    `scores` is "smooth" (the median member's margins, which an attack can climb), "votes" (the paper's vote shares)
    or "labels" (1 for the vote, 0 elsewhere). The last two stall score-guided attacks without making the model harder
    to fool.
    """

    def __init__(self, model: Any, scores: str = "smooth") -> None:
        require_choice("scores", scores, SCORES)
        self.classifier: Any = load(model).single_label()
        self.model = self.classifier.model  # TextAttack moves only direct attributes between devices
        self.tokenizer = self.classifier.tokenizer
        self.scores = scores

    @classmethod
    def from_pretrained(cls, folder: str | Path, scores: str = "smooth", **options: Any) -> PADModelWrapper:
        """Wrap anything that `load` opens. `options` go to `load`."""
        require_choice("scores", scores, SCORES)
        return cls(load(folder, **options), scores)

    def __call__(self, text_input_list: Sequence[Text], **_: Any) -> torch.Tensor:
        """Float64 `[texts, classes]` that sums to 1, or TextAttack would apply a softmax again."""
        labels_only = self.scores == "labels"
        precision = self.classifier.precision if labels_only else "fp32"
        logits = self.classifier.decision_logits(text_input_list, precision, until_decided=labels_only)
        return torch.from_numpy(SCORERS[self.scores](logits))

    def unwrapped(self) -> Classifier | None:
        """The classifier that gives this wrapper's answers. None for a subclass that answers in its own way."""
        if type(self).__call__ is not PADModelWrapper.__call__:
            return None
        classifier = self.classifier.with_options()
        classifier.serves = self.scores
        return classifier

    def get_grad(self, text_input: Text) -> dict[str, Any]:
        """The gradient of the members' mean loss on their vote, at each token's embedding: `[tokens, width]`."""
        if "gradients" not in self.classifier.capabilities:
            raise ModelError("This model gives no gradients. Use an attack that ranks words in another way.")
        label = int(vote(self.classifier.decision_logits([text_input], "fp32"))[0])
        (prepared,) = self.classifier.prepare([text_input])
        ids, gradient = self.classifier.embedding_gradient(prepared, lambda x: -x.log_softmax(-1)[:, label].mean())
        return {"ids": ids, "gradient": gradient.numpy()}

    def _tokenize(self, inputs: Sequence[Text]) -> list[list[str]]:
        rows = self.classifier.encoder.rows(self.classifier.prepare(inputs))
        return [self.tokenizer.convert_ids_to_tokens(row["input_ids"]) for row in rows]


def classifier_of(model_wrapper: Any) -> Classifier:
    """What can be known of any victim. An outside wrapper is first queried when its classes or scores are asked for."""
    return as_classifier(model_wrapper)


def textattack_dataset(examples: Examples) -> Any:
    """`examples` as a `textattack.datasets.Dataset`."""
    return textattack.datasets.Dataset(
        list(zip(examples.texts, examples.labels, strict=True)),
        input_columns=("text",) if isinstance(examples.texts[0], str) else PAIR_COLUMNS,
        label_names=list(examples.label_names),
    )
