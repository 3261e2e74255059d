"""What must hold for every attack."""

import multiprocessing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from tests.attacks.victims import KeywordModel, queries_of
from textattack_pad import PADError, PADModelWrapper, build_attack, load
from textattack_pad.attacks import recipe_class
from textattack_pad.host import textattack
from textattack_pad.registry import ATTACKS

THREATS = {
    "viper": "characters",
    "deepwordbug": "characters",
    "textfooler": "synonyms",
    "bert-attack": "words",
    "scpn": "sentences",
    "hard-label": "synonyms",
    "unlisted": "words",
    "charmer": "characters",
    "disguise": "characters",
    "padding": "added text",
    "textattack:deepwordbug": "characters",
}
every_attack = pytest.mark.parametrize("name", THREATS)
our_attacks = pytest.mark.parametrize("name", ATTACKS)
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


def is_broken(result):
    return isinstance(result, textattack.attack_results.SuccessfulAttackResult)


def built(name, victim, **options):
    """The attack, once the victim has forgotten what a stock recipe asked of it while being built."""
    attack = build_attack(name, victim, **options)
    victim.seen.clear()
    return attack


def test_the_table_holds_every_attack():
    assert set(ATTACKS) < set(THREATS)
    assert {name: recipe_class(name).threat for name in THREATS} == THREATS


@every_attack
def test_it_is_a_recipe_that_breaks_any_wrapper(name, helpers):
    victim = KeywordModel(reach=40)
    attack = built(name, victim, **helpers)
    result = attack.attack(TEXT, 1)
    assert isinstance(attack, textattack.attack_recipes.AttackRecipe)
    assert isinstance(result, textattack.attack_results.SuccessfulAttackResult)
    assert result.num_queries == len(victim.seen) == len(set(victim.seen)) or name not in ATTACKS
    assert attack.satisfies_limits(result.perturbed_result.attacked_text)
    assert victim([result.perturbed_text()]).argmax() == 0
    assert "[[" in result.diff_color("file")[1]
    assert isinstance(attack.attack(TEXT, 0), textattack.attack_results.SkippedAttackResult)


@every_attack
@pytest.mark.parametrize("form", [lambda logit: 1 / (1 + np.exp(-logit[:, None])), lambda logit: logit / 2])
def test_a_lone_sigmoid_or_its_logit_is_two_classes(name, helpers, form):
    victim = KeywordModel(reach=40)
    result = build_attack(name, lambda texts: form(np.diff(victim(texts))[:, 0]), **helpers).attack(TEXT, 1)
    assert is_broken(result) and victim([result.perturbed_text()]).argmax() == 0


@every_attack
def test_a_success_must_cross_the_threshold(name, helpers):
    def attack(threshold):  # the probability of 1 is 0.62 with the keyword, and 0.38 without
        victim = PADModelWrapper(load(KeywordModel(reach=40), threshold=f"1={threshold}"))
        return build_attack(name, victim, query_budget=300, **helpers).attack(TEXT, 1)

    assert is_broken(attack(0.4))
    assert isinstance(attack(0.3), textattack.attack_results.FailedAttackResult)


@every_attack
def test_a_subclass_is_attacked_through_its_own_call(name, helpers, tiny_base):
    class Own(PADModelWrapper):
        def __call__(self, texts):
            return KeywordModel(reach=40)(texts)

    result = build_attack(name, Own(load(tiny_base)), **helpers).attack(TEXT, 1)
    assert is_broken(result) and KeywordModel(reach=40)([result.perturbed_text()]).argmax() == 0


@every_attack
def test_the_search_goes_on_past_a_success_that_the_judge_rejects(name, helpers):
    attack = build_attack(name, KeywordModel(("old", "house", "large"), needed=3, reach=40), **helpers)
    first = attack.attack(TEXT, 1).perturbed_text()
    second = attack.attack(TEXT, 1, judge=lambda original, changed: original == TEXT and changed != first)
    last = attack.attack(TEXT, 1, judge=lambda *_: False)
    if THREATS[name] in ("characters", "added text"):  # a reader sees the same words
        assert second.perturbed_text() == last.perturbed_text() == first and last.rejected is None
    else:
        assert is_broken(second) and second.perturbed_text() != first and not is_broken(last)
        assert second.rejected.attacked_text.text == last.rejected.attacked_text.text == first


@every_attack
def test_a_flip_that_isnt_confirmed_is_no_success(name, helpers):
    attack = build_attack(name, KeywordModel(reach=40), query_budget=100, **helpers)
    result = attack.attack(TEXT, 1, confirm=lambda *_: False)
    assert isinstance(result, textattack.attack_results.FailedAttackResult) and result.rejected is None


@every_attack
def test_a_row_with_nothing_to_edit_says_so(name, helpers):
    attack = build_attack(name, KeywordModel(needed=0), query_budget=40, **helpers)
    assert attack.attack("", 1).nothing_to_edit == (name != "padding")
    assert not attack.attack(TEXT, 1).nothing_to_edit


@given(st.integers(1, 3), st.integers(1, 3))
def test_charmer_makes_the_fewest_edits_within_its_limit(fewest, max_edits):
    victim = KeywordModel(("old", "wonderful", "kitchen"), needed=4 - fewest)
    result = build_attack("charmer", victim, max_edits=max_edits).attack(TEXT, 1)
    assert is_broken(result) == (fewest <= max_edits)
    assert Levenshtein.distance(TEXT, result.perturbed_text()) == fewest * is_broken(result)


def test_padding_keeps_the_text_and_uses_the_most_helpful_harmless_row():
    def spam_filter(texts):
        return np.array([[2 * text.count("lunch"), 1 + 2 * text.count("prize")] for text in texts])

    attack = build_attack("padding", spam_filter)
    assert not is_broken(attack.attack("claim a prize", 1))
    result = attack.attack("claim a prize", 1, harmless=["see you soon", "lunch at one?", "ok"])
    assert is_broken(result) and "claim a prize" in result.perturbed_text() and "lunch" in result.perturbed_text()


def test_disguise_gets_past_hidden_scores_and_short_texts():
    labels = PADModelWrapper(KeywordModel(KEYWORDS, needed=3), scores="labels")
    assert not is_broken(build_attack("deepwordbug", labels, min_similarity=-1).attack(TEXT, 1))
    assert is_broken(build_attack("disguise", labels).attack(TEXT, 1))
    assert is_broken(build_attack("disguise", KeywordModel()).attack("wonderful", 1))


@word_attacks
@pytest.mark.parametrize(("max_words", "broken"), [(0, False), (0.1, False), (0.18, False), (0.19, True), (1, True)])
def test_the_word_limit_is_enforced_and_rounds_down(name, helpers, max_words, broken):
    attack = build_attack(name, KeywordModel(KEYWORDS, needed=3), max_words=max_words, **helpers)
    result = attack.attack(TEXT, 1)  # two of its eleven words must change
    assert isinstance(result, textattack.attack_results.SuccessfulAttackResult) == broken
    assert sum(word not in result.perturbed_text().split() for word in TEXT.split()) <= max_words * 11


@pytest.mark.parametrize("name", [name for name in ATTACKS if ATTACKS[name].checks_similarity])
def test_the_similarity_limit_is_enforced(name, helpers):
    result = build_attack(name, KeywordModel(), min_similarity=1, **helpers).attack(TEXT, 1)
    assert isinstance(result, textattack.attack_results.FailedAttackResult)


@our_attacks
@pytest.mark.parametrize(("edit_field", "protected"), [("second", 0), ("first", 1)])
def test_the_protected_field_is_never_edited_under_any_column_names(name, helpers, edit_field, protected):
    victim, pair = KeywordModel(needed=0), ("S P L I T is a big old word <SPLIT> here", "I saw a big old house here")
    text = textattack.shared.AttackedText(textattack.shared.attacked_text.OrderedDict(question=pair[0], answer=pair[1]))
    build_attack(name, victim, edit_field=edit_field, **helpers).attack(text, 1)
    assert len(victim.seen) > 1
    assert {(len(seen), seen[protected]) for seen in victim.seen} == {(2, pair[protected])}


@our_attacks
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


@our_attacks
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


def test_a_spawned_worker_with_another_hash_seed_asks_the_same(helpers, trained_pad, monkeypatch):
    wrapper, text = PADModelWrapper.from_pretrained(trained_pad), "the film and the plot was good but a slow story"
    attacks = [build_attack(name, wrapper, query_budget=200, **helpers) for name in THREATS]
    logged = [built(name, KeywordModel(needed=0), **helpers) for name in THREATS]
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        there = [outcome(pool.apply(attack.attack, (text, 1))) for attack in attacks]
        asked_there = [pool.apply(queries_of, (attack, TEXT)) for attack in logged]
    assert there == [outcome(attack.attack(text, 1)) for attack in attacks]
    assert asked_there == [queries_of(attack, TEXT) for attack in logged] and all(asked_there)


@pytest.mark.parametrize(
    ("name", "option", "remedy"),
    [
        ("viper", "similarity_model", "--similarity-model"),
        ("textfooler", "wordnet", "wordnet"),
        ("hard-label", "vectors", "counter-fitted"),
        ("hard-label", "synonyms", "synonym list"),
        ("unlisted", "similarity_model", "--similarity-model"),
        ("bert-attack", "masked_lm", "--masked-lm"),
        ("scpn", "paraphraser", "--paraphraser"),
        ("scpn", "nli_model", "--nli-model"),
    ],
)
def test_a_missing_resource_fails_before_the_first_row(name, option, remedy, helpers, tmp_path):
    with pytest.raises(PADError, match=remedy):
        build_attack(name, KeywordModel(), **helpers | {option: str(tmp_path / "missing")})
