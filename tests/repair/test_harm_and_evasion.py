"""The repair leaves real words alone, and can't be switched off."""

import string
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_pad import load
from textattack_pad.attacks.parts.disguises import TRICKS
from textattack_pad.data import read_examples
from textattack_pad.models.serving import Serving
from textattack_pad.repair import Repairer

TRAIN = read_examples("sample:train").texts
REPAIRER = Repairer.fit(TRAIN)


@pytest.mark.parametrize(
    "text",
    [
        "The mood was festive.",
        "a sidesplitting comedy that may overturn your views",
        "a sucky film",
        "the patient is hypotensive and takes paxil",
        "we run postgres",
        "a stagy , stagey film that gives me the ick",
        "La película era muy mala y larga",
        "GeForce, Gmail, UMass, Dunkin and Vick",
        "a nonethnic , g-rated , forgettably spielbergian knockaround",
        "c'mon , you 'll love Rocky III",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f forever",
        "#terrible @terrible /terrible terrible.com",
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_rare_words_slang_terms_names_and_emoji_stay(text):
    assert REPAIRER.repair(text) == text


@pytest.mark.parametrize("frame", ["#{}", "@{}", "/{}", "{}.com", "https://example.com/{}", "{}@example.com"])
@pytest.mark.parametrize("word", ["tеrriblе", "ter\u200brible"], ids=ascii)
def test_look_alikes_are_folded_inside_tags_and_addresses(frame, word):
    assert REPAIRER.repair(frame.format(word)) == frame.format("terrible")


@pytest.mark.parametrize("foreign", ["el el el el el", "der die das und nicht ist", "это очень хороший фильм"])
def test_foreign_words_do_not_stop_the_repair(foreign):
    assert REPAIRER.repair(f"a terible film {foreign}") == f"a terrible film {foreign}"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("teeeerrrrible", "terrible"),
        ("LIARR", "LIAR"),
        ("you !diot", "you idiot"),
        ("a$$", "ass"),
        ("t h e  s o u p  w a s", "the soup was"),
        ("st*pid", "stupid"),
        ("a good flm", "a good film"),
        ("so te di ou s", "so tedious"),
        ("a d[u]ll f.i l.m", "a dull film"),
        ("ter-riiiible", "terrible"),
        ("a cornecly xxwithoutxx jokes", "a comedy without jokes"),
    ],
)
def test_what_people_write_is_restored(written, meant):
    assert REPAIRER.repair(written) == meant


def test_protected_words_stay():
    assert Repairer.fit(TRAIN, protected=["terible", "b@d"]).repair("terible, b@d, awfull") == "terible, b@d, awful"


@pytest.mark.parametrize("filler", ["\u2800 ", ". "], ids=ascii)
@pytest.mark.parametrize("catch", [None, "negative"])
def test_filler_does_not_push_the_text_out_of_sight(trained_base, filler, catch):
    classifier = load(trained_base).with_serving(Serving(REPAIRER, catch=catch, windows=True))
    texts = [f"the film and the plot was {word} and a slow story" for word in ("awful", "great")]
    bad, good = classifier.probabilities([filler * 510 + text for text in texts])[:, 0]
    assert bad > good and len(set(load(trained_base).predict([". " * 510 + text for text in texts]))) == 1


def test_combining_marks_take_linear_time():
    def seconds(pairs):
        start = time.process_time()
        REPAIRER.repair("a" + "\u0301\u0316" * pairs)
        return time.process_time() - start

    seconds(1)
    assert seconds(49_999) < 30 * seconds(5_000) + 0.5  # the square would be a hundred times


@st.composite
def disguised_rows(draw):
    words, chance = draw(st.sampled_from(TRAIN)).split(), draw(st.randoms(use_true_random=True))
    return " ".join(chance.choice(TRICKS)(word, chance) if chance.random() < 0.4 else word for word in words)


@settings(max_examples=300)
@given(disguised_rows() | st.text() | st.text(string.printable + "аоΙ’\u200b\u0301é𝐟×") | st.text("aItT' .-$|1о"))
def test_repairing_twice_equals_repairing_once(text):
    once = REPAIRER.repair(text)
    assert REPAIRER.repair(once) == once
