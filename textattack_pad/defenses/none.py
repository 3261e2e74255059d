"""No defence: plain fine-tuning of every weight, which makes a base classifier from an encoder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import transformers
from torch import Tensor

from textattack_pad.data import Examples, Source, read_examples
from textattack_pad.defenses.defense import Defense, Step, plain_step
from textattack_pad.defenses.figures import Figures
from textattack_pad.errors import DataError
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.pretrained import load_pretrained
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import Text

_BASE_WIDTH, _BASE_RATE = 768, 3e-5
_HIGHEST_RATE = 1e-3


class FineTuning(Defense):
    epochs = 2
    min_steps = 200

    def build(self, model: str, dataset: Source) -> tuple[TorchClassifier, Examples]:
        auto_class = transformers.AutoModelForSequenceClassification
        base, tokenizer, missing = load_pretrained(auto_class, model)
        if missing:  # no trained head, so the data decides the classes
            examples = read_examples(dataset)
            if len(examples.label_names) < 2:
                raise DataError("Every row has the same label. A classifier needs rows of at least two classes.")
            names = dict(enumerate(examples.label_names))
            ids = {name: index for index, name in names.items()}
            base, tokenizer, _ = load_pretrained(auto_class, model, id2label=names, label2id=ids)
        classifier = self.served(PlainModel(base.float(), tokenizer, self.model_config()))
        classifier = classifier if classifier.catch is None else classifier.single_label()
        tokenizer.model_max_length = classifier.max_length  # so that the saved model keeps the limit
        self.learning_rate = suitable_rate(getattr(base.config.get_text_config(), "hidden_size", _BASE_WIDTH))
        return classifier, examples if missing else classifier.read_examples(dataset)

    def before_training(self, classifier: TorchClassifier, examples: Examples, held_out: Examples) -> None:
        """Weigh a class by the inverse root of its rows. Fully even weights would buy recall with much precision."""
        rows = np.bincount(examples.labels)
        self._weights = len(examples) / np.sqrt(rows).sum() / np.sqrt(rows.clip(1))

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        step = plain_step(classifier, texts, labels)
        weights = step.loss.new_tensor(self._weights[labels.tolist()]) / len(labels)
        by_row = (classifier.loss(step.logits[:, [row]], labels[[row]]) for row in range(len(labels)))
        return replace(step, loss=sum(map(Tensor.mul, by_row, weights, strict=True), step.loss.new_zeros(())))

    def merit(self, classifier: TorchClassifier, held_out: Examples) -> float:
        """Accuracy alone would favour a checkpoint that ignores a rare class."""
        figures = Figures.measure(classifier, held_out)
        return figures.accuracy + figures.mean_recall


def suitable_rate(width: int) -> float:
    """BERT's usual rate at its width. Narrow encoders barely learn at that, and get ten times it at a width of 128."""
    return min(_HIGHEST_RATE, float(f"{_BASE_RATE * (_BASE_WIDTH / width) ** 1.3:.0e}"))
