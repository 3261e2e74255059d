"""The attention page and picture, in a file or a notebook."""

import base64
import html
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from textattack_pad.errors import OutputError
from textattack_pad.reports.attention_plot import attention_figure
from textattack_pad.reports.attention_record import AttentionRecord
from textattack_pad.reports.page import render
from textattack_pad.reports.plots import color, png_bytes
from textattack_pad.writing import staged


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
