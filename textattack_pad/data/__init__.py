"""Reading labelled examples and bare texts from files, Hub data sets and the built-in sample."""

from textattack_pad.data.examples import Examples
from textattack_pad.data.reader import MAX_TEXT_CHARACTERS, Source, iter_texts, read_examples
from textattack_pad.data.source import DataSource

__all__ = ["MAX_TEXT_CHARACTERS", "DataSource", "Examples", "Source", "iter_texts", "read_examples"]
