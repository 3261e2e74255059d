"""TextAttack's own recipes, with their own limits and searches, under our criterion of success."""

import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pkgutil import resolve_name
from typing import Any

import lru
import numpy as np
import torch
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.attack_recipes import AttackRecipe
from textattack.constraints import PreTransformationConstraint
from textattack.constraints.pre_transformation import InputColumnModification
from textattack.goal_functions import TargetedClassification, UntargetedClassification
from textattack.search_methods import SearchMethod
from textattack.shared import AttackedText
from textattack.shared.utils import logger, set_seed

from textattack_pad.attacks.parts.constraints import edited_field
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.goal import FlipLabel, Result, flipped
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.substitution import seeded
from textattack_pad.errors import PADError, ResourceError, SettingError, first_line
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.settings.common import require_choice
from textattack_pad.wrappers import PADModelWrapper

_SEARCHES = 4  # the first, and one more after each success that the judge rejects
_CACHED_ANSWERS = 2**18
_TRIAL = "The film was good, and the people who made it clearly loved the old story of that quiet little town"
_TRIAL_QUERIES = 60
_SEARCH_HOOKS = (
    "goal_function",
    "get_goal_results",
    "get_indices_to_order",
    "filter_transformations",
    "get_victim_model",
)
_CHARACTER_RECIPES = {"DeepWordBugGao2018", "Pruthi2019", "BadCharacters2021"}


def stock_recipe(name: str) -> type:
    """The class that `textattack attack --recipe NAME` would run."""
    require_choice("TextAttack recipe", name, ATTACK_RECIPE_NAMES)
    return resolve_name(ATTACK_RECIPE_NAMES[name])


@cache
def borrow(stock: Any) -> type[Recipe]:
    """A `Recipe` that runs one of TextAttack's."""
    if not (isinstance(stock, type) and issubclass(stock, AttackRecipe)):
        raise SettingError(f"{stock!r:.80} is not an attack. Give a name, or a subclass of Recipe or AttackRecipe.")
    traits = {"threat": "characters", "judged": False} if stock.__name__ in _CHARACTER_RECIPES else {}
    return type(stock.__name__, (Borrowed,), {"stock": stock} | traits)


class _Goal(FlipLabel):
    """Remembers answers, as stock searches expect, and turns them away from texts that the judge has rejected."""

    def __init__(self, model_wrapper: Any, query_budget: int | None) -> None:
        super().__init__(model_wrapper, query_budget, adaptive=False)
        self.use_cache = True
        self._call_model_cache: Any = lru.LRU(_CACHED_ANSWERS)
        self.banned: set[str] = set()

    def _is_goal_complete(self, model_output: torch.Tensor, attacked_text: Any) -> bool:
        return attacked_text.text not in self.banned and super()._is_goal_complete(model_output, attacked_text)

    def _get_score(self, model_output: torch.Tensor, attacked_text: Any) -> Any:
        return 0.0 if attacked_text.text in self.banned else super()._get_score(model_output, attacked_text)


class _EditedFieldOnly(PreTransformationConstraint):
    """The stock guard knows a pair only by its columns' names."""

    def __init__(self, settings: AttackSettings) -> None:
        self.settings = settings

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        counts = [len(words) for words in current_text.words_per_input]
        field = edited_field(EditedText.of(current_text), self.settings)
        return set(range(sum(counts[:field]), sum(counts[: field + 1])))


class _Judged(SearchMethod):
    """Runs a stock search, again after each success that the judge rejects."""

    reads_scores = True

    def __init__(self, inner: Any, seed: int | None, white_box: PADModelWrapper) -> None:
        self.inner, self.seed, self.white_box = inner, seed, white_box

    @property
    def is_black_box(self) -> bool:
        return self.inner.is_black_box

    def get_victim_model(self) -> PADModelWrapper:
        return self.white_box

    def perform_search(self, initial_result: Result) -> Result:
        goal, self.rejected, self.budget_spent = self.goal_function, None, False
        self.has_tried = False
        for name in _SEARCH_HOOKS:
            setattr(self.inner, name, getattr(self, name))
        self.inner.get_transformations = self._noting_candidates
        goal.banned = set()
        for _ in range(_SEARCHES if initial_result.attacked_text.words else 0):
            if goal.num_queries >= goal.query_budget:
                break
            with _seeded_libraries(self.seed, initial_result.attacked_text.text):
                end = self.inner(initial_result)
            if not flipped(end):
                break
            if goal.criterion.keeps_meaning(end.attacked_text.tokenizer_input):
                return end
            self.rejected = self.rejected or end
            goal.banned.add(end.attacked_text.text)
        self.budget_spent = goal.num_queries >= goal.query_budget
        self.has_tried = self.has_tried or self.budget_spent
        return initial_result

    def _noting_candidates(self, *arguments: Any, **options: Any) -> list[AttackedText]:
        candidates = self.get_transformations(*arguments, **options)
        self.has_tried = self.has_tried or bool(candidates)
        return candidates

    def extra_repr_keys(self) -> list[str]:
        return ["inner"]


@contextmanager
def _seeded_libraries(seed: int | None, row: str) -> Iterator[None]:
    """Stock recipes draw from the global generators. Seed them by the row, so that a resumed run is the same."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            set_seed(seeded(seed, row).getrandbits(32))
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


@contextmanager
def _no_doubts_about_the_model() -> Iterator[None]:
    """A stock goal function, which we then replace, warns about every class of model that it doesn't know."""

    def is_news(record: logging.LogRecord) -> bool:
        return not record.getMessage().startswith("Unknown if model of class")

    logger.addFilter(is_news)
    try:
        yield
    finally:
        logger.removeFilter(is_news)


def _fooled_by_nothing(texts: list[str]) -> np.ndarray:
    """A victim whose doubt grows with every change, and so leads a search through all of its parts."""
    doubts = [0.4 - 0.3 / (1 + len(set(text.split()) ^ set(_TRIAL.split()))) for text in texts]
    return np.array([[1 - doubt, doubt] for doubt in doubts])


class Borrowed(Recipe):
    """The base of what `borrow` makes."""

    stock: Any
    needs = frozenset({"scores"})

    @classmethod
    def build(cls, model_wrapper: Any, adaptive: bool | None = None, **options: Any) -> Recipe:
        """Stock recipes fetch resources as late as mid-search, so a trial search finds the missing ones now."""
        settings = AttackSettings(**options)
        goal = _Goal(model_wrapper, settings.query_budget)
        white_box = PADModelWrapper(goal.insight.classifier)  # has what stock recipes expect, whatever the victim is
        try:
            with _no_doubts_about_the_model():
                stock = cls.stock.build(white_box)
            recipe = cls._around(stock, goal, settings, white_box)
            recipe._trial()
        except PADError:
            raise
        except Exception as error:  # each resource fails in its own way
            raise ResourceError(
                f"TextAttack's {cls.stock.__name__} can't run here: {type(error).__name__}: {_gist(error)} "
                "Install or download what it names, or choose another attack."
            ) from error
        return recipe

    @classmethod
    def _around(cls, stock: Any, goal: _Goal, settings: AttackSettings, white_box: PADModelWrapper) -> Borrowed:
        aim = stock.goal_function
        if not isinstance(aim, UntargetedClassification | TargetedClassification):
            raise SettingError(
                f"TextAttack's {cls.stock.__name__} aims at {type(aim).__name__}, not at a wrong label. "
                "Choose a recipe for classifiers."
            )
        guards = [c for c in stock.pre_transformation_constraints if not isinstance(c, InputColumnModification)]
        constraints = [*guards, _EditedFieldOnly(settings), *stock.constraints]
        return cls(goal, constraints, stock.transformation, _Judged(stock.search_method, settings.seed, white_box))

    def _trial(self) -> None:
        goal = self.goal_function
        victim, budget = goal.model, goal.query_budget
        goal.model, goal.query_budget = _fooled_by_nothing, _TRIAL_QUERIES
        self.attack(_TRIAL, 0, quiet=True)
        goal.model, goal.query_budget = victim, budget
        self.clear_cache()

    def text_of(self, example: Any) -> AttackedText:
        text = EditedText.of(example)
        return AttackedText(text._text_input, dict(text._inherited))

    def satisfies_limits(self, text: Any) -> bool:
        """A stock constraint may compare each step with the one before, so only its search can apply it."""
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self.stock,), self.__getstate__()


def _blank(stock: type) -> Recipe:
    """For unpickling, since the classes that `borrow` makes can't be imported by name."""
    return object.__new__(borrow(stock))


def _gist(error: Exception) -> str:
    """NLTK frames its messages in lines of stars."""
    return first_line(Exception(str(error).strip("*\n ")))
