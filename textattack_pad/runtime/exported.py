"""The classifier of an exported folder. It imports neither torch nor transformers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from tokenizers import Tokenizer

from textattack_pad.errors import SettingError
from textattack_pad.models.classifier import Capability
from textattack_pad.models.close_calls import Logits
from textattack_pad.networks.tokens import TextEncoder
from textattack_pad.runtime.session import Session
from textattack_pad.runtime.tokenized import TokenizedClassifier
from textattack_pad.storage import export_folder
from textattack_pad.storage.export_folder import GRAPH_FILES, TOKENIZER_FILE, Tokenization
from textattack_pad.text import Text

_COLUMNS = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}


class ExportedClassifier(TokenizedClassifier):
    """ONNX graphs on the CPU, within the same repair, scorer and decision rule as the model that was exported."""

    def __init__(self, folder: str | Path) -> None:
        exported, self._checksum = export_folder.read(Path(folder))
        network, folder = exported.network, Path(folder).resolve()
        self.head, self.serving = exported.head, exported.serving
        self.members, self.serves, self.mask_token = network.members, network.serves, network.mask_token
        self.max_length, self.token_limit = network.max_length, network.token_limit
        self.precision = self._exported_precision = network.precision
        self._tokenizer = _BareTokenizer(folder / TOKENIZER_FILE, exported.tokenization)
        self.special_tokens = self._tokenizer.backend.num_special_tokens_to_add(False)
        # Close calls are too few to earn a packed copy of the float32 weights.
        self._sessions = {
            name: Session(folder / GRAPH_FILES[name][0], self.members, name == "int8", pack=name == self.precision)
            for name in export_folder.precisions(self.precision)
        }

    @property
    def encoder(self) -> TextEncoder:
        return TextEncoder(self._tokenizer, self.max_length, self._tokenizer.settings.pad_id)

    def network_logits(self, texts: Sequence[Text], precision: str, until_decided: bool, draw: int | None) -> Logits:
        encoder, session = self.encoder, self._sessions.get(precision, self._sessions["fp32"])
        return session.logits(encoder, encoder.rows(texts), until_decided)

    def network_identity(self) -> str:
        return self._checksum

    def network_capabilities(self) -> set[Capability]:
        return {"scores", "tokens"}

    def with_options(self, *, precision: str | None = None, **options: Any) -> Self:
        """The precision "auto" is the one that was exported."""
        if precision == "int8" and precision not in self._sessions:
            raise SettingError("This model was exported in float32 alone. Export it again with --precision int8.")
        return super().with_options(precision=self._exported_precision if precision == "auto" else precision, **options)


class _Encoded(dict[str, list[list[int]]]):
    """As transformers' `BatchEncoding`."""

    def __init__(self, encodings: list[Any], names: Sequence[str]) -> None:
        super().__init__({name: [getattr(encoding, _COLUMNS[name]) for encoding in encodings] for name in names})
        self.encodings, self.input_ids = encodings, self["input_ids"]


class _BareTokenizer:
    """The part of a fast transformers tokenizer that `TextEncoder` uses, on the tokenizers library alone."""

    is_fast = True

    def __init__(self, file: Path, settings: Tokenization) -> None:
        self.backend, self.settings = Tokenizer.from_file(str(file)), settings

    def __call__(
        self, texts: list[Text], truncation: bool, max_length: int, add_special_tokens: bool = True, **_: Any
    ) -> _Encoded:
        backend, settings = self.backend, self.settings
        backend.encode_special_tokens = settings.split_special_tokens
        if truncation:
            backend.enable_truncation(max_length, direction=settings.truncation_side)
        else:
            backend.no_truncation()
        return _Encoded(backend.encode_batch(texts, add_special_tokens=add_special_tokens), settings.input_names)
