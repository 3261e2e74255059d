"""TextAttack's own recipes under our criterion of success."""

import random

import pytest

from tests.attacks.victims import KeywordModel, queries_of
from textattack_pad import PADError, PADModelWrapper, build_attack
from textattack_pad.attacks import attack_name
from textattack_pad.host import textattack

TEXT = "The old house had a wonderful garden and a large kitchen"


def recipe_of(transformation, ranking="unk", goal=textattack.goal_functions.UntargetedClassification):
    class Mine(textattack.attack_recipes.AttackRecipe):
        @staticmethod
        def build(model_wrapper):
            search = textattack.search_methods.GreedyWordSwapWIR(ranking)
            return textattack.Attack(goal(model_wrapper), [], transformation, search)

    return Mine


class Fixed(textattack.transformations.WordSwap):
    def _get_replacement_words(self, word):
        return ["dull", "poor"]


class Unavailable(textattack.transformations.WordSwap):
    def _get_replacement_words(self, word):
        raise LookupError("\n******\n  Resource my_tagger not found.\n******")


def test_a_recipe_class_goes_on_past_a_rejected_success():
    attack = build_attack(recipe_of(Fixed()), KeywordModel())
    first = attack.attack(TEXT, 1).perturbed_text()
    result = attack.attack(TEXT, 1, judge=lambda _, changed: changed != first)
    assert result.rejected.attacked_text.text == first
    assert {first, result.perturbed_text()} == {TEXT.replace("wonderful", word) for word in ("dull", "poor")}
    assert attack_name(recipe_of(Fixed())) == "Mine"


def test_a_search_by_gradient_works_under_hidden_scores(tiny_pad):
    victim, text = PADModelWrapper.from_pretrained(tiny_pad, "labels"), "the film was good"
    result = build_attack(recipe_of(Fixed(), "gradient"), victim).attack(text, victim.classifier.predict([text])[0])
    assert result.num_queries > 1 and set(result.perturbed_result.raw_output) == {0, 1}


def test_a_row_depends_on_the_seed_alone_and_leaves_the_global_generator_as_it_was():
    def asked(seed):
        victim = KeywordModel(needed=0)
        return queries_of(build_attack("textattack:deepwordbug", victim, seed=seed), TEXT)

    state = random.getstate()
    first = asked(0)
    assert random.getstate() == state
    random.random()
    assert asked(0) == first != asked(1)


@pytest.mark.parametrize(("edit_field", "protected"), [("second", 0), ("first", 1)])
def test_the_protected_field_is_never_edited_under_any_column_names(edit_field, protected):
    victim, columns = KeywordModel(needed=0), {"question": "is the house big", "answer": "the old house is small"}
    attack = build_attack("textattack:deepwordbug", victim, edit_field=edit_field)
    victim.seen.clear()
    attack.attack(columns, 1)
    assert len(victim.seen) > 1 and {seen[protected] for seen in victim.seen} == {[*columns.values()][protected]}


def test_a_spent_budget_is_reported():
    result = build_attack("textattack:deepwordbug", KeywordModel(needed=0), query_budget=3).attack(TEXT, 1, quiet=True)
    assert result.num_queries == 3 and result.budget_spent and not result.nothing_to_edit


@pytest.mark.parametrize(
    ("attack", "message"),
    [
        (recipe_of(Unavailable()), "Mine can't run here: LookupError: Resource my_tagger not found"),
        (recipe_of(Fixed(), goal=textattack.goal_functions.InputReduction), "not at a wrong label"),
        ("textattack:nonesuch", "pwws"),
        ("nonesuch", "textattack:NAME"),
        (dict, "is not an attack"),
    ],
)
def test_what_cant_run_is_refused_before_the_first_row(attack, message):
    with pytest.raises(PADError, match=message):
        build_attack(attack, KeywordModel())
