import zipfile

import nltk
import pytest

from textattack_pad.errors import ResourceError
from textattack_pad.lexicon import wordnet
from textattack_pad.lexicon.wordnet import load_wordnet

EMPTY_FILES = [f"{kind}.{pos}" for kind in ("data", "index") for pos in ("noun", "verb", "adj", "adv")]
EMPTY_FILES += [f"{pos}.exc" for pos in ("noun", "verb", "adj", "adv")]
ONE_WORD = dict.fromkeys(EMPTY_FILES, "") | {
    "data.noun": "00000000 05 n 01 okapi 0 000 | a forest animal\n",
    "index.noun": "okapi n 1 0 1 0 00000000\n",
}


def write_folder(folder):
    folder.mkdir(parents=True)
    for name, content in ONE_WORD.items():
        (folder / name).write_text(content)
    return folder


def write_zip(nltk_data):
    (nltk_data / "corpora").mkdir(parents=True)
    with zipfile.ZipFile(nltk_data / "corpora" / "wordnet.zip", "w") as archive:
        for name, content in ONE_WORD.items():
            archive.writestr(f"wordnet/{name}", content)
    return True


def is_the_small_one(reader):
    return [synset.lexname() for synset in reader.synsets("okapi")] == ["noun.animal"] and not reader.synsets("dog")


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    monkeypatch.delenv(wordnet.FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "nltk_data")])
    monkeypatch.setattr(nltk, "download", lambda *args, **options: False)
    monkeypatch.setattr(wordnet, "DEBIAN_FOLDER", tmp_path / "debian")
    monkeypatch.setattr(wordnet, "_read_installed", wordnet._read_installed.__wrapped__)


def test_synsets_counts_and_antonyms():
    reader = load_wordnet()
    good = reader.lemma("good.a.01.good")
    assert "movie" in reader.synsets("films")[0].lemma_names()
    assert good.count() > 100
    assert [lemma.name() for lemma in good.antonyms()] == ["bad"]
    assert reader.synset("rain.v.01").lexname() == "verb.weather"
    assert load_wordnet() is reader


def test_a_named_folder_comes_first(tmp_path, monkeypatch):
    folder = write_folder(tmp_path / "dict")
    assert is_the_small_one(load_wordnet(folder))
    monkeypatch.setenv(wordnet.FOLDER_VARIABLE, str(folder))
    assert is_the_small_one(load_wordnet())


def test_a_wrong_or_incomplete_folder_is_refused(tmp_path):
    with pytest.raises(ResourceError, match="no WordNet in"):
        load_wordnet(tmp_path)
    (tmp_path / "data.noun").touch()
    with pytest.raises(ResourceError, match="Can't read the WordNet"):
        load_wordnet(tmp_path)


@pytest.mark.parametrize("place", ["nltk folder", "nltk zip", "debian", "download"])
def test_each_usual_place_is_searched(bare_machine, tmp_path, monkeypatch, place):
    {
        "nltk folder": lambda: write_folder(tmp_path / "nltk_data" / "corpora" / "wordnet"),
        "nltk zip": lambda: write_zip(tmp_path / "nltk_data"),
        "debian": lambda: write_folder(tmp_path / "debian"),
        "download": lambda: monkeypatch.setattr(nltk, "download", lambda *a, **k: write_zip(tmp_path / "nltk_data")),
    }[place]()
    assert is_the_small_one(load_wordnet())


def test_absence_names_the_command_that_supplies_it(bare_machine):
    with pytest.raises(ResourceError, match=r"python -m nltk\.downloader wordnet"):
        load_wordnet()
