import json
import pickle
import string
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from confusable_homoglyphs.confusables import confusables_data
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_pad.data import read_examples
from textattack_pad.errors import ModelError
from textattack_pad.repair import Change, Repairer

TRAIN, TEST = read_examples("sample:train").texts, read_examples("sample:test").texts
REPAIRER = Repairer.fit(TRAIN)
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


@pytest.mark.parametrize(
    ("damaged", "meant"),
    [
        ("a wnderfol and movinng story", "a wonderful and moving story"),
        ("a t3rr1b1e , b0ring mess , n0t g00d at a11", "a terrible , boring mess , not good at all"),
        ("Thе mоviе ԝаѕ ⅼоѵеⅼу", "The movie was lovely"),
        ("it is ѕо duII and |azy", "it is so dull and lazy"),
        ("a ｔｅｒｒｉｂｌｅ 𝐟𝐢𝐥𝐦", "a terrible film"),
        ("a bo\u200br\u0336i\u00adng \u202efilm", "a boring film"),
        ("a bo" + "\u200b" * 1000 + "ring film", "a boring film"),
        ("a terrжble film", "a terrible film"),
        ("it was ter rible and b a d", "it was terrible and bad"),
        ("it is ter.rible , b@d and aw_ful", "it is terrible , bad and awful"),
        ("a g-o-o-d but dull-lokoing film", "a good but dull-looking film"),
        ("Terible acting. WONDERFLU music!", "Terrible acting. WONDERFUL music!"),
        ("a terible film.<br /><br />Avoid it", "a terrible film.<br /><br />Avoid it"),
        ("terible", "terrible"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_damage_is_undone(damaged, meant):
    assert REPAIRER.repair(damaged) == meant


@pytest.mark.parametrize(
    "text",
    [
        "I met Priya Raghunathan and José Müller at Zabar's café in Kraków on the 3rd.",
        "We asked Dr. Smyth and Mr. Moto about the IMDb page that NASA made for the iPhone.",
        "It is order AB12-X9 for the mp3 and the x86 , at 5kg , rated 10/10 by user1 in the 1990s",
        "You can see https://exmple.com/teh or write to bob@exmple.org and @teh_user about #teh",
        "Then call os.getcwd() with max_len and getUserName from the file /usr/lcal/teh",
        "it ca n't be and it wo n't do , but it 's fine and they 're -lrb- mostly -rrb- glad",
        "I don’t think it's “fine” — 3 × 4 m² costs £5 or $10, and ½ of that is tax…",
        "The dose of the β-blocker is 5µg when α is 0.05 and TNFα is high",
        "My favorite theater has humor, e.g. the U.S. one where I traveled.",
        "an unencouraging , cheesier and lovably well-made centerpiece",
        "The word Москва means Moscow in English",
        "What a great day 👩\u200d🎨 ❤\ufe0f",
        "La comida es muy buena pero el servicio es terrible.",
        "Ce film est un excellent moment de distraction, très drôle.",
        "Der Film war sehr schlecht und viel zu lang.",
        "Il film è molto bello ma troppo lungo.",
        "Elokuva oli todella huono ja liian pitkä.",
        "Это очень хороший фильм, а он не с нами.",
        "Η ταινία ήταν πολύ καλή",
        "این فیلم را نمی\u200cخواهم",
        "यह फिल्म बहुत अच्छी है",
        "这部电影很好，我喜欢。",
        "",
        " \n\t ",
        "10/10 !!!",
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_sound_text_is_left_alone(text):
    assert REPAIRER.changes(text) == []


def test_unseen_clean_sentences_are_seldom_changed():
    assert sum(bool(REPAIRER.changes(text)) for text in TEST) <= 2


def test_a_foreign_sentence_is_kept_while_its_english_neighbour_is_repaired():
    spanish = "La comida es muy buena pero el servicio es lento."
    assert REPAIRER.repair(f"The food here was wonderfull for the price and we loved it. {spanish}") == (
        f"The food here was wonderful for the price and we loved it. {spanish}"
    )


def test_one_planted_foreign_word_does_not_switch_the_repair_off():
    assert REPAIRER.repair("und film is a terible waste of ж time").split()[4] == "terrible"


def test_parts_can_be_switched_off():
    text = "a bоring and terible film"
    assert REPAIRER.with_parts(spelling=False).repair(text) == "a boring and terible film"
    assert REPAIRER.with_parts(fold=False).repair(text) == "a bоring and terrible film"
    assert REPAIRER.with_parts(fold=False).with_parts(spelling=False).repair(text) == text


def test_changes_give_positions():
    assert REPAIRER.changes("a  terible film") == [Change(3, 10, "terible", "terrible")]


def test_saved_counts_hold_no_numbers_addresses_or_lone_names():
    row = "Call Zyxwell Quorbin on 555-0199 or write to zq@private.example about the violet teapot"
    saved = Repairer.fit([row, row, "Dear Quorbin , the code is 555-0199"]).to_json()
    assert not any(secret in json.dumps(saved) for secret in ("zyxwell", "555", "private", "violet teapot"))
    assert saved["words"] == {}


def test_copies_repair_alike():
    original = REPAIRER.with_parts(fold=False)
    text = "the bоok was wonderfull but the tixe was short"
    for copy in (pickle.loads(pickle.dumps(original)), Repairer.from_json(json.loads(json.dumps(original.to_json())))):
        assert copy.to_json() == original.to_json()
        assert copy.repair(text) == original.repair(text) != text


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"version": 99}, "newer format"),
        ({"fold": "yes"}, "damaged"),
        ({"words": {"film": -1}}, "damaged"),
        ({"words": {"fïlm": 1}}, "damaged"),
    ],
)
def test_damaged_json_is_refused(edit, message):
    with pytest.raises(ModelError, match=message):
        Repairer.from_json(REPAIRER.to_json() | edit)


def test_threads_agree_with_one_thread():
    texts = [text.replace("e ", "ee ", 2) for text in TEST] * 3
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(REPAIRER.with_parts().repair, texts)) == [REPAIRER.repair(text) for text in texts]


def test_it_needs_neither_torch_nor_textattack():
    code = (
        "import sys; from textattack_pad.repair import Repairer; Repairer().repair('a terible film');"
        "sys.exit(bool({'torch', 'textattack'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("unit", ["a", "I", "о", "a ", "a.", "<", "a@", "1", "👩\u200d", "terible film "], ids=ascii)
def test_the_longest_text_takes_seconds_at_most(unit):
    start = time.process_time()
    REPAIRER.repair(unit * (100_000 // len(unit)))
    assert time.process_time() - start < 5


@seeded
@given(st.text() | st.text(string.printable + "аоΙ’\u200b\u0301é𝐟×") | st.text("aItT' .-$|1о"))
def test_changes_are_ordered_and_describe_the_repair(text):
    changes = REPAIRER.changes(text)
    assert all(first.end <= second.start for first, second in pairwise(changes))
    rebuilt = text
    for change in reversed(changes):
        assert text[change.start : change.end] == change.before != change.after
        rebuilt = rebuilt[: change.start] + change.after + rebuilt[change.end :]
    assert rebuilt == REPAIRER.repair(text)


@seeded
@given(st.data())
def test_any_confusables_in_a_word_are_folded(data):
    word = data.draw(st.sampled_from(["lovely", "dull", "boring", "magnificent", "awkward", "joyless", "cheap"]))
    twins = [[letter, *(twin["c"] for twin in confusables_data[letter] if twin["c"].isalpha())] for letter in word]
    disguised = "".join(data.draw(st.sampled_from(choices)) for choices in twins)
    assert REPAIRER.repair(f"the film is {disguised} from the start").lower() == f"the film is {word} from the start"


@seeded
@given(st.sampled_from(["disappointing", "magnificent", "hilarious"]), st.integers(0, 8), st.sampled_from("qXzJ"))
def test_a_long_word_survives_any_substitution_or_insertion(word, at, letter):
    letter = letter if at else letter.lower()  # a leading capital may make it a name
    for damaged in (word[:at] + letter + word[at + 1 :], word[:at] + letter + word[at:]):
        assert REPAIRER.repair(f"The film is {damaged} at times.") == f"The film is {word} at times."
