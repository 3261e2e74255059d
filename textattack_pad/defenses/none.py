"""No defence: plain fine-tuning of every weight, which makes a base classifier from an encoder."""

from collections.abc import Sequence

import transformers
from torch import Tensor

from textattack_pad.data import Examples, Source, read_examples
from textattack_pad.defenses.defense import Defense, Step, Validation, plain_step
from textattack_pad.errors import DataError
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.pretrained import best_device, load_pretrained
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import Text


class FineTuning(Defense):
    learning_rate = 3e-5
    epochs = 2
    min_steps = 100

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
        plain = PlainModel(base, tokenizer, self.model_config())
        classifier = TorchClassifier(plain.to(best_device()))
        tokenizer.model_max_length = classifier.encoder.max_length  # so that the saved model keeps the limit
        return classifier, examples if missing else read_examples(dataset, classifier.label_names)

    def step(self, classifier: TorchClassifier, texts: Sequence[Text], labels: Tensor) -> Step:
        return plain_step(classifier, texts, labels)

    def merit(self, validation: Validation) -> float:
        return validation.accuracy
