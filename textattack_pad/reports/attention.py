"""The attention of a base model and its members on one text: the PAD paper's Figure 6."""

import base64
import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from textattack_pad.defenses.pad.diversity import token_diversity
from textattack_pad.errors import DataError, OutputError
from textattack_pad.loading import load
from textattack_pad.models.voting import vote
from textattack_pad.reports.attention_plot import attention_figure
from textattack_pad.reports.attention_record import AttentionRecord, Voter
from textattack_pad.reports.page import render
from textattack_pad.reports.plots import color, png_bytes
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.settings.common import require_range
from textattack_pad.storage.files import staged
from textattack_pad.text import Text, fields, printable

MAX_TOKENS = 256


@dataclass(frozen=True)
class AttentionView:
    """A notebook shows it as the interactive page."""

    record: AttentionRecord = field(repr=False)
    head: int

    def html(self) -> str:
        record = self.record
        weights = np.rint(record.attention * 65535).astype("<u2")
        colors = [color(index) for index in range(len(record.voters))]
        data = {
            "tokens": record.tokens,
            "heads": record.heads,
            "head": self.head,
            "colors": colors,
            "weights": base64.b64encode(weights.tobytes()).decode(),
        }
        return render("attention.html", record=record, colors=colors, data=data)

    def png(self) -> bytes:
        return png_bytes(attention_figure(self.record, self.head))

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the page or the picture, as the suffix says."""
        path = Path(path)
        check_output(path, overwrite)
        with staged(path) as draft:
            draft.write_bytes(self.png() if path.suffix.lower() == ".png" else self.html().encode())

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's.
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html())}"></iframe>'


def check_output(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in (".html", ".htm", ".png") or path.is_dir():
        raise OutputError(f"Can't write a page or a picture to {path}. Give a file name that ends in .html or .png.")
    if path.exists() and not overwrite:
        raise OutputError(f"{path} already exists. Choose another file, or pass --overwrite to replace it.")


def show_attention(model: str | Path | TorchClassifier, text: Text, head: int | None = None) -> AttentionView:
    """Attention at the plugin layer, by head, for the base and each member, with their votes.

    `head` is the one drawn large: by default the one where the members are furthest from the base.
    """
    classifier: Any = model if isinstance(model, TorchClassifier) else load(model)
    record = _read(classifier, text, classifier.model.base.name_or_path if model is classifier else str(model))
    require_range("head", head, 0, record.heads - 1)
    distances = np.abs(record.attention - record.attention[0]).sum(axis=(0, 2, 3))
    return AttentionView(record, int(distances.argmax()) if head is None else head)


def _read(classifier: TorchClassifier, text: Text, name: str) -> AttentionRecord:
    inputs = classifier.encode([text])
    if not any(part.strip() for part in fields(text)):
        raise DataError("The text is empty. Give a sentence or a pair.")
    ids = inputs["input_ids"][0].tolist()
    if len(ids) > MAX_TOKENS:
        raise DataError(f"The text has {len(ids)} tokens, and at most {MAX_TOKENS} can be drawn. Shorten it.")
    maps = classifier.model.attention_maps(inputs).float().cpu()
    prepared = classifier.prepare([text])
    logits = classifier.member_logits([text])
    labels, answer = classifier.label_names, int(vote(logits))
    if len(maps) > 1:
        everyone = [*classifier.undefended().member_logits(prepared), *logits]
        names = ["base", *(f"member {index}" for index in range(1, len(maps)))]
        beliefs = [row[0].softmax(0) for row in everyone]
        voters = [Voter(who, labels[int(p.argmax())], float(p.max())) for who, p in zip(names, beliefs, strict=True)]
    else:
        voters = [Voter("model", labels[answer], float(logits[:, 0].softmax(1).mean(0)[answer]))]
    return AttentionRecord(
        model=name,
        text=fields(text),
        truncated=classifier.encoder.truncated(prepared)[0],
        layer=classifier.model.config.layer,
        tokens=[printable(token) for token in classifier.tokenizer.convert_ids_to_tokens(ids)],
        attention=maps[:, 0].numpy(),
        diversity=token_diversity(maps[1:], inputs["attention_mask"].cpu())[0].tolist() if len(maps) > 2 else None,
        voters=voters,
        label=labels[answer],
    )
