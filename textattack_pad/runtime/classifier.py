"""The classifier whose network is a torch module."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from textattack_pad.errors import ModelError
from textattack_pad.models import stages
from textattack_pad.models.classifier import Capability
from textattack_pad.models.close_calls import Logits
from textattack_pad.models.serving import Serving
from textattack_pad.networks.families import FAMILIES, head_of, ignores_padding, token_limit
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.tokens import TextEncoder, preferring_embeddings
from textattack_pad.runtime.backprop import run_members
from textattack_pad.runtime.inference import Inference
from textattack_pad.runtime.tokenized import TokenizedClassifier
from textattack_pad.settings.common import MIN_LENGTH, PRECISIONS, require_choice, require_range
from textattack_pad.storage.fingerprints import tokenizer_fingerprint
from textattack_pad.text import Text, fields


class TorchClassifier(TokenizedClassifier):
    """A Hugging Face classifier, or a defence on one, with its tokenizer."""

    def __init__(self, model: PlainModel, precision: str = "auto", max_length: int | None = None) -> None:
        require_choice("precision", precision, PRECISIONS)
        if model.tokenizer is None:
            raise ModelError("This model has no tokenizer. Pass `tokenizer=` along with a loaded base.")
        self.model, self.tokenizer, self.precision = model, model.tokenizer, precision
        self.head, self.serving = head_of(model.base), model.serving
        self.members, self.serves = model.config.members, model.serves
        self.token_limit = token_limit(model.base, model.tokenizer)
        self.max_length = (model.config.max_length or self.token_limit) if max_length is None else max_length
        require_range("max_length", self.max_length, MIN_LENGTH, self.token_limit)
        self.special_tokens = self.tokenizer.num_special_tokens_to_add()
        self.mask_token = str(self.tokenizer.unk_token or "")
        self._inference = Inference(model)

    @property
    def encoder(self) -> TextEncoder:
        config = self.model.base.config
        return TextEncoder(
            self.tokenizer,
            self.max_length,
            pad_id=config.get_text_config().pad_token_id or 0,  # decoders find the last token by this one
            pads_left=getattr(config, "summary_type", None) == "last",  # the head reads the last position
            takes_mask=config.model_type in FAMILIES or "attention_mask" in self.tokenizer.model_input_names,
        )

    @property
    def device(self) -> torch.device:
        return self._inference.device

    def network_logits(self, texts: Sequence[Text], precision: str, until_decided: bool, draw: int | None) -> Logits:
        encoder = self.encoder
        return self._inference.logits(encoder, encoder.rows(texts), precision, until_decided, draw)

    def network_identity(self) -> str:
        return f"{self.model.identity()}/{tokenizer_fingerprint(self.tokenizer)}"

    def network_capabilities(self) -> set[Capability]:
        # The families that ignore padding are also the ones known to take `inputs_embeds`.
        offered: dict[Capability, bool] = {"gradients": ignores_padding(self.model.base), "noise": self.model.is_random}
        return {"scores", "tokens", *(name for name, has in offered.items() if has)}

    def member_logits(self, texts: Any, precision: str = "fp32", until_decided: bool = False) -> Tensor:
        return torch.from_numpy(self.decision_logits(texts, precision, until_decided)).float()

    def word_gradients(self, text: Text, label: int) -> list[list[tuple[int, int, float]]]:
        """Importance is the norm of the margin's gradient at the token's embedding, as in TextAttack's ranking."""
        (prepared,) = self.prepare([text])
        (spans,) = stages.window_spans(self, [prepared])
        origins = [self._origins(field) for field in fields(text)]
        found: list[list[tuple[int, int, float]]] = [[] for _ in origins]
        pieces: list[tuple[int, Any]] = [(start, prepared[start:end]) for start, end in spans or ()] or [(0, prepared)]
        for offset, piece in pieces:
            norms = self.embedding_gradient(piece, lambda logits: -_lead(logits, label))[1].norm(dim=-1).tolist()
            for place, norm in zip(self.encoder.places([piece])[0], norms, strict=False):
                if place:
                    field, start, end = place
                    found[field].append((origins[field](offset + start), origins[field](offset + end), norm))
        return found

    def embedding_gradient(self, prepared: Text, loss: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        """Token ids `[1, L]`, and the gradient `[L, width]` of a `loss` of the class logits `[members, classes]`."""
        with torch.inference_mode(False), torch.enable_grad():
            inputs = self.encoder.pad(self.encoder.rows([prepared]), self.device)
            ids, model, members = inputs["input_ids"], self.model, self.model.member_models()
            inputs["inputs_embeds"] = embeddings = members[0].get_input_embeddings()(ids).detach().requires_grad_()
            output = model(**preferring_embeddings(inputs)) if model.is_random else run_members(model, members, inputs)
            logits = self.head.classes(output.logits[:, 0])
            return ids, torch.autograd.grad(loss(logits), embeddings)[0][0].cpu()

    def encode(self, texts: Sequence[Text]) -> dict[str, Tensor]:
        """One padded batch for `model`."""
        encoder = self.encoder
        return encoder.pad(encoder.rows(self.prepare(texts)), self.device)

    def undefended(self) -> Any:
        base = self.model.undefended()
        return None if base is None else self.with_model(base)

    @property
    def base_name(self) -> str | None:
        origin = self.model.origin
        return origin.name if origin else None

    def with_model(self, plain: Any) -> TorchClassifier:
        """A loaded Hugging Face classifier with this one's tokenizer, classes, threshold and options."""
        other = TorchClassifier(PlainModel(plain, self.tokenizer), self.precision, self.max_length)
        other.head, other.serving = self.head, Serving(catch=self.serving.catch, threshold=self.serving.threshold)
        return other

    def save_pretrained(self, folder: Any, overwrite: bool = False) -> None:
        """Save the model as it is served here."""
        self.model.serving = self.serving
        self.model.save_pretrained(folder, overwrite)

    def _origins(self, text: str) -> Callable[[int], int]:
        """From a position in the repaired text to one in the text as written."""
        ends, shifts = [0], [0]
        for change in self.serving.repairer.changes(text) if self.serving.repairer else ():
            shifts.append(shifts[-1] + len(change.before) - len(change.after))
            ends.append(change.end - shifts[-1])
        return lambda position: position + shifts[bisect_right(ends, position) - 1]


def _lead(logits: Tensor, label: int) -> Tensor:
    """The members' mean lead for `label`, whose slope doesn't vanish where they are sure."""
    others = logits[:, [index for index in range(logits.shape[1]) if index != label]]
    return (logits[:, label] - others.logsumexp(dim=-1)).mean()
