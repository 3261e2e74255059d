import nltk
import pytest
from nltk.corpus.reader import WordListCorpusReader
from nltk.corpus.util import LazyCorpusLoader

from textattack_pad.lexicon.stopwords import STOPWORDS, ensure_nltk_stopwords


@pytest.fixture
def offline(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    monkeypatch.setattr(nltk, "download", lambda *_, **__: False)
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / name) for name in ("home", "lib/nltk_data", "system")])


def install_own(folder):
    (folder / "corpora" / "stopwords").mkdir(parents=True)
    (folder / "corpora" / "stopwords" / "english").write_text("mine\n")


def stop_words():
    return LazyCorpusLoader("stopwords", WordListCorpusReader, r".*", encoding="utf8").words("english")


def test_the_users_list_is_left_alone(offline, tmp_path):
    install_own(tmp_path / "system")
    ensure_nltk_stopwords()
    assert stop_words() == ["mine"] and not (tmp_path / "lib").exists()


@pytest.mark.parametrize("place", ["home", "system"])
def test_ours_fills_the_gap_and_yields_to_a_later_install(offline, tmp_path, place):
    ensure_nltk_stopwords()
    assert set(stop_words()) == STOPWORDS
    install_own(tmp_path / place)
    assert stop_words() == ["mine"]
