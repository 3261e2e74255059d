"""Matplotlib figures without pyplot, so that drawing needs no display and changes no global state."""

import base64
import io
import warnings

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from textattack_pad.text import printable

# Okabe and Ito's colours, which stay distinct under colour blindness.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")


def new_figure(width: float, height: float) -> Figure:
    """A figure of that many inches, which lays out its own axes."""
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def literal(text: str) -> str:
    """`text` as a label that shows as written: matplotlib reads dollar signs as mathematics."""
    return printable(text).replace("$", r"\$")


def tidy(axes: Axes) -> None:
    """Drop the top and right borders."""
    axes.spines[["top", "right"]].set_visible(False)


def png_bytes(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it shows as a box
        figure.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()


def data_uri(figure: Figure) -> str:
    """The figure as the `src` of an `<img>` in a self-contained page."""
    return png_uri(png_bytes(figure))


def png_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
