"""TextAttack, imported without its side effects on the terminal and on logging. Import this before any of it."""

import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from textattack_pad.lexicon.stopwords import ensure_nltk_stopwords

_STDERR = 2
_DOWNLOAD_REPORTS = (b"[nltk_data]", b"Updating TextAttack package", b"Downloading NLTK required")


@contextmanager
def _without_download_reports() -> Iterator[None]:
    """TextAttack's first import tries six NLTK downloads that we don't need, and reports on each.

    NLTK keeps its own reference to `sys.stderr`, so the file descriptor is diverted. Other lines are passed on.
    """
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(_STDERR), "wb") as terminal:
        sys.stderr.flush()
        os.dup2(held.fileno(), _STDERR)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(terminal.fileno(), _STDERR)
            held.seek(0)
            terminal.writelines(line for line in held if not any(mark in line for mark in _DOWNLOAD_REPORTS))


@contextmanager
def _keeping_loggers() -> Iterator[None]:
    """TextAttack configures logging in a way that disables every existing logger, ours and the user's."""
    known = list(logging.root.manager.loggerDict.values())
    enabled = [logger for logger in known if isinstance(logger, logging.Logger) and not logger.disabled]
    yield
    for logger in enabled:
        logger.disabled = False


ensure_nltk_stopwords()

with _without_download_reports(), _keeping_loggers():
    import textattack as textattack
