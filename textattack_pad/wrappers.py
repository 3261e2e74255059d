"""Models and data in the forms that TextAttack takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from textattack_pad.data import Examples
from textattack_pad.host import textattack
from textattack_pad.models.voting import SCORERS, vote
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.runtime.classifier import Classifier, load
from textattack_pad.settings.common import SCORES, require_choice
from textattack_pad.text import Text

PAIR_COLUMNS = ("premise", "hypothesis")  # the stock recipes protect a first field only under these names


class PADModelWrapper(textattack.models.wrappers.ModelWrapper):
    """A PAD ensemble, or a plain classifier, as a TextAttack victim. The argmax of its scores is always the vote.

    `scores` is "smooth" (the median member's margins, which an attack can climb), "votes" (the paper's vote shares)
    or "labels" (1 for the vote, 0 elsewhere). The last two stall score-guided attacks without making the model harder
    to fool.
    """

    def __init__(self, model: Classifier | PlainModel, scores: str = "smooth") -> None:
        require_choice("scores", scores, SCORES)
        self.classifier = model if isinstance(model, Classifier) else Classifier(model)
        self.model = self.classifier.model  # TextAttack moves only direct attributes between devices
        self.tokenizer = self.classifier.tokenizer
        self.scores = scores

    @classmethod
    def from_pretrained(cls, folder: str | Path, scores: str = "smooth", **options: Any) -> "PADModelWrapper":
        """Wrap anything that `load` opens. `options` go to `load`."""
        require_choice("scores", scores, SCORES)
        return cls(load(folder, **options), scores)

    def __call__(self, text_input_list: Sequence[Text], **_: Any) -> torch.Tensor:
        """Float64 `[texts, classes]` that sums to 1, or TextAttack would apply a softmax again."""
        if self.scores == "labels":
            logits = self.classifier.member_logits(text_input_list, self.classifier.precision, until_decided=True)
        else:
            logits = self.classifier.member_logits(text_input_list)
        return SCORERS[self.scores](logits)

    def get_grad(self, text_input: Text) -> dict[str, Any]:
        """The gradient of the members' mean loss on their vote, at each token's embedding: `[tokens, width]`."""
        inputs = self.classifier.encode([text_input])
        ids = inputs.pop("input_ids")
        with torch.enable_grad():
            embeddings = self.model.member_models()[0].get_input_embeddings()(ids).detach().requires_grad_()
            logits = self.model(inputs_embeds=embeddings, **inputs).logits
            target = vote(logits.detach().cpu()).to(logits.device).expand(len(logits))
            (gradient,) = torch.autograd.grad(torch.nn.functional.cross_entropy(logits[:, 0], target), embeddings)
        return {"ids": ids, "gradient": gradient[0].cpu().numpy()}

    def _tokenize(self, inputs: Sequence[Text]) -> list[list[str]]:
        rows = self.classifier.encoder.rows(self.classifier.prepare(inputs))
        return [self.tokenizer.convert_ids_to_tokens(row["input_ids"]) for row in rows]


def textattack_dataset(examples: Examples) -> Any:
    """`examples` as a `textattack.datasets.Dataset`."""
    return textattack.datasets.Dataset(
        list(zip(examples.texts, examples.labels, strict=True)),
        input_columns=("text",) if isinstance(examples.texts[0], str) else PAIR_COLUMNS,
        label_names=list(examples.label_names),
    )
