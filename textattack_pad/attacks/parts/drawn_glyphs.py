"""Look-alikes found by drawing characters and comparing the pictures, as in VIPER's image-based space.

The repair reads Unicode's tables. These come from a font, so an attack with them doesn't know the repair's answers.
"""

import unicodedata
from functools import cache
from pathlib import Path
from string import ascii_letters

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font

_POINTS = 24
_CANVAS = 40
_BASELINE = 28
_LAST_CODE = 0xFAFF
_MIN_LIKENESS = 0.85
_NEAREST = 12


@cache
def _pictures() -> tuple[list[str], np.ndarray]:
    """The characters of the font that matplotlib ships, and their pictures as unit vectors `[characters, pixels]`."""
    font = FT2Font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))
    font.set_size(_POINTS, 72)
    characters = [c for c in map(chr, sorted(font.get_charmap())) if ord(c) <= _LAST_CODE and _stands_in_line(c)]
    pictures = np.zeros((len(characters), _CANVAS, _CANVAS), dtype=np.float32)
    for picture, character in zip(pictures, characters, strict=True):
        font.set_text(character)
        font.draw_glyphs_to_bitmap()
        ink = np.asarray(font.get_image())[:_CANVAS, :_CANVAS]
        top = np.clip(_BASELINE + font.get_descent() // 64 - len(ink), 0, _CANVAS - len(ink))
        left = (_CANVAS - ink.shape[1]) // 2
        picture[top : top + len(ink), left : left + ink.shape[1]] = ink
    for axis in (1, 2):  # a blur forgives a stroke that is a pixel away
        pictures = pictures + (np.roll(pictures, 1, axis) + np.roll(pictures, -1, axis)) / 2
    vectors = pictures.reshape(len(characters), -1)
    vectors -= vectors[list(map(characters.index, ascii_letters))].mean(axis=0)  # what all letters share says little
    return characters, vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _stands_in_line(character: str) -> bool:
    """Whether it takes a letter's place, and doesn't reorder its neighbours."""
    category, direction = unicodedata.category(character), unicodedata.bidirectional(character)
    return (category[0] in "LN" or category == "Sm") and direction in ("L", "EN", "ON", "ET")


@cache
def drawn_alikes(letter: str) -> tuple[str, ...]:
    """The characters that look most like an ASCII letter, without those that are merely that letter with an accent."""
    characters, vectors = _pictures()
    if not (letter.isascii() and letter.isalpha()):
        return ()
    likeness = vectors @ vectors[characters.index(letter)]
    rivals = vectors @ vectors[list(map(characters.index, ascii_letters))].T
    close = np.flatnonzero((likeness >= _MIN_LIKENESS) & (likeness >= rivals.max(axis=1) - 1e-4))
    ranked = (characters[row] for row in sorted(close, key=lambda row: -round(float(likeness[row]), 4)))
    return tuple(glyph for glyph in ranked if not unicodedata.normalize("NFD", glyph)[0].isascii())[:_NEAREST]
