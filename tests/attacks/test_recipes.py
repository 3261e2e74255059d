"""What must hold for every attack."""

import multiprocessing
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.attacks.victims import KeywordModel
from textattack_pad import PADError, PADModelWrapper, build_attack
from textattack_pad.host import textattack
from textattack_pad.registry import ATTACKS

every_attack = pytest.mark.parametrize("name", ATTACKS)
word_attacks = pytest.mark.parametrize("name", [name for name in ATTACKS if name not in ("scpn", "charmer", "padding")])
TEXT = "The old house had a wonderful garden and a large kitchen"
KEYWORDS = ("old", "house", "wonderful", "large")
AWKWARD = [
    "",
    "10/10 !!!",
    "“A wonderful film,” she said — it’s <b>big</b>.<br /><br />Really <SPLIT> wonderful &amp; long!",
    "wonderful",
    "这部电影 wonderful 很好 看 and very long",
    "a wonderful   e\u0301clair\u200b with\nlines\x85and \x1b[31m codes",
    "The wonderful story goes on. " * 40,
]


def outcome(result):
    return type(result).__name__, result.perturbed_result.attacked_text.tokenizer_input, result.num_queries


def test_every_row_of_the_registry_names_a_recipe():
    assert all(issubclass(recipe, textattack.attack_recipes.AttackRecipe) for recipe in ATTACKS.values())


@every_attack
def test_it_is_a_recipe_that_breaks_any_wrapper(name, helpers):
    victim = KeywordModel(reach=40)
    attack = build_attack(name, victim, **helpers)
    result = attack.attack(TEXT, 1)
    assert isinstance(attack, textattack.attack_recipes.AttackRecipe)
    assert isinstance(result, textattack.attack_results.SuccessfulAttackResult)
    assert result.num_queries == len(victim.seen) == len(set(victim.seen))
    assert victim([result.perturbed_text()]).argmax() == 0
    assert "[[" in result.diff_color("file")[1]
    assert isinstance(attack.attack(TEXT, 0), textattack.attack_results.SkippedAttackResult)


@word_attacks
@pytest.mark.parametrize(("max_words", "broken"), [(0, False), (0.1, False), (0.18, False), (0.19, True), (1, True)])
def test_the_word_limit_is_enforced_and_rounds_down(name, helpers, max_words, broken):
    attack = build_attack(name, KeywordModel(KEYWORDS, needed=3), max_words=max_words, **helpers)
    result = attack.attack(TEXT, 1)  # two of its eleven words must change
    assert isinstance(result, textattack.attack_results.SuccessfulAttackResult) == broken
    after = textattack.shared.AttackedText(result.perturbed_text())
    assert after.num_words == 11
    assert len(after.all_words_diff(textattack.shared.AttackedText(TEXT))) <= max_words * 11


@pytest.mark.parametrize("name", [name for name in ATTACKS if ATTACKS[name].checks_similarity])
def test_the_similarity_limit_is_enforced(name, helpers):
    result = build_attack(name, KeywordModel(), min_similarity=1, **helpers).attack(TEXT, 1)
    assert isinstance(result, textattack.attack_results.FailedAttackResult)


@every_attack
@pytest.mark.parametrize(("edit_field", "protected"), [("second", 0), ("first", 1)])
def test_the_protected_field_is_never_edited_under_any_column_names(name, helpers, edit_field, protected):
    victim, pair = KeywordModel(needed=0), ("S P L I T is a big old word <SPLIT> here", "I saw a big old house here")
    text = textattack.shared.AttackedText(textattack.shared.attacked_text.OrderedDict(question=pair[0], answer=pair[1]))
    build_attack(name, victim, edit_field=edit_field, **helpers).attack(text, 1)
    assert len(victim.seen) > 1
    assert {(len(seen), seen[protected]) for seen in victim.seen} == {(2, pair[protected])}


@every_attack
@pytest.mark.parametrize("budget", [1, 2, 5, 11, 12])
def test_a_budget_is_never_overshot_and_is_reported(name, helpers, budget, caplog):
    unlimited = build_attack(name, KeywordModel(needed=0), **helpers).attack(TEXT, 1)
    victim = KeywordModel(needed=0)
    result = build_attack(name, victim, query_budget=budget, **helpers).attack(TEXT, 1)
    assert len(victim.seen) == result.num_queries <= budget
    assert result.budget_spent == (unlimited.num_queries > budget) == ("query budget" in caplog.text)


@pytest.mark.parametrize("name", ["viper", "deepwordbug", "textfooler", "hard-label"])
@given(st.integers(1, 120))
def test_a_budget_either_finds_a_success_or_says_that_it_ran_out(name, budget):
    attack = build_attack(name, KeywordModel(KEYWORDS, needed=3), query_budget=budget, min_similarity=-1)
    result = attack.attack(TEXT, 1)
    assert result.num_queries <= budget
    assert isinstance(result, textattack.attack_results.SuccessfulAttackResult) or result.budget_spent


@every_attack
def test_awkward_rows_are_attacked_and_logged_by_the_stock_attacker(name, helpers, tmp_path):
    dataset = textattack.datasets.Dataset([(text, int("wonderful" in text)) for text in AWKWARD])
    arguments = textattack.AttackArgs(num_examples=-1, log_to_csv=str(tmp_path / "log.csv"), query_budget=150)
    results = textattack.Attacker(
        build_attack(name, KeywordModel(reach=40), **helpers), dataset, arguments
    ).attack_dataset()
    assert [result.original_text() for result in results] == AWKWARD
    assert "Successful" in (tmp_path / "log.csv").read_text()


@word_attacks
def test_no_query_is_spent_past_the_length_limit(name, helpers, tiny_base):
    wrapper = PADModelWrapper.from_pretrained(tiny_base, max_length=8)
    attack, text = build_attack(name, wrapper, **helpers), "the film was good the plot " + "lovely story " * 9
    attack.attack(text, wrapper.classifier.predict([text])[0])
    assert attack.search_method.editable() and max(attack.search_method.editable()) <= 5


def test_attacks_pickle_into_a_spawned_worker(helpers, trained_pad):
    wrapper, text = PADModelWrapper.from_pretrained(trained_pad), "the film and the plot was good but a slow story"
    attacks = [build_attack(name, wrapper, **helpers) for name in ATTACKS]
    here = [outcome(attack.attack(text, 1)) for attack in attacks]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert [outcome(pool.apply(attack.attack, (text, 1))) for attack in attacks] == here


def test_the_hash_seed_changes_nothing(helpers):
    script = f"""
from tests.attacks.victims import KeywordModel
from textattack_pad import build_attack
for name in {tuple(ATTACKS)}:
    victim = KeywordModel(needed=0)
    build_attack(name, victim, **{helpers}).attack({TEXT!r}, 1)
    print(ascii(victim.seen))
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second and len(first) > 5000


@pytest.mark.parametrize(
    ("name", "option", "remedy"),
    [
        ("viper", "similarity_model", "--similarity-model"),
        ("textfooler", "wordnet", "wordnet"),
        ("hard-label", "vectors", "counter-fitted"),
        ("bert-attack", "masked_lm", "--masked-lm"),
        ("scpn", "paraphraser", "--paraphraser"),
        ("scpn", "nli_model", "--nli-model"),
    ],
)
def test_a_missing_resource_fails_before_the_first_row(name, option, remedy, helpers, tmp_path):
    with pytest.raises(PADError, match=remedy):
        build_attack(name, KeywordModel(), **helpers | {option: str(tmp_path / "missing")})
