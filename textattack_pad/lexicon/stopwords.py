"""English function words: for our attacks to skip, and for `import textattack`, which fails without NLTK's."""

import io
import os
import sys
import zipfile
from pathlib import Path

from textattack_pad.errors import ResourceError
from textattack_pad.storage.files import staged

_GROUPS = (
    "a an the this that these those each any some all both few more most other such own same no nor not only very too",
    "i me my myself we us our ours ourselves you your yours yourself yourselves he him his himself she her",
    "hers herself it its itself they them their theirs themselves who whom which what when where why how here there",
    "be am is are was were been being have has had having do does did doing can will should",
    "and but or if because as until while than so then once again further just now",
    "of at by for with about against between into through during before after above below to from up down in out",
    "on off over under s t d m ll re ve n't it's that's she's you're you've you'll you'd",
    "isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't won't wouldn't couldn't shouldn't mustn't",
)
STOPWORDS = frozenset(word for group in _GROUPS for word in group.split())
NEUTRAL_WORDS = STOPWORDS - {word for word in STOPWORDS if word.endswith("n't")} - {"no", "nor", "not", "but", "too"}
"""The stop words whose misspelling can't hide a negation or a contrast."""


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
