"""NLTK's stop words, without which `import textattack` fails."""

import io
import os
import sys
import zipfile
from pathlib import Path

from textattack_pad.errors import ResourceError
from textattack_pad.lexicon.function_words import STOPWORDS
from textattack_pad.writing import staged


def ensure_nltk_stopwords() -> None:
    """Make sure that NLTK finds English stop words, here and in the stock `textattack` command.

    If it has none and can't download them, ours go into this Python environment as a zip file. NLTK prefers an
    unzipped corpus anywhere on its path, and any in the home folder, so the user's own data wins.
    """
    import nltk

    if _found():
        return
    nltk.download("stopwords", quiet=True, print_error_to=io.StringIO())
    if _found():
        return
    home = Path(sys.prefix, "lib") if os.access(sys.prefix, os.W_OK) else Path.home()
    target = home / "nltk_data" / "corpora" / "stopwords.zip"
    if not target.exists():
        with staged(target) as draft:
            with zipfile.ZipFile(draft, "w") as archive:
                archive.writestr("stopwords/english", "\n".join(sorted(STOPWORDS)) + "\n")
            draft.chmod(0o644)  # NLTK refuses data that others can write to
    if not _found():
        raise ResourceError("TextAttack needs NLTK's English stop words. Run: python -m nltk.downloader stopwords")


def _found() -> bool:
    import nltk

    try:
        nltk.data.find("corpora/stopwords/english")
    except LookupError:
        return False
    return True
