"""What the classifiers that tokenize texts themselves have in common."""

from abc import abstractmethod
from collections.abc import Sequence

from textattack_pad.models.classifier import Classifier
from textattack_pad.models.windows import Span
from textattack_pad.networks.tokens import TextEncoder
from textattack_pad.text import Text


class TokenizedClassifier(Classifier):
    max_length: int

    @property
    @abstractmethod
    def encoder(self) -> TextEncoder:
        """The tokenizer at the present `max_length`."""

    def network_truncated(self, texts: Sequence[Text]) -> list[bool]:
        return self.encoder.truncated(texts)

    def token_spans(self, texts: Sequence[str]) -> list[list[Span]]:
        return self.encoder.token_spans(texts)

    def visible_spans(self, text: Text) -> list[Span]:
        if self.serving.windows and isinstance(text, str):
            return super().visible_spans(text)
        return self.encoder.visible_spans(text)
