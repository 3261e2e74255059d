import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import precision_recall_fscore_support

from textattack_pad import load
from textattack_pad.data import Examples
from textattack_pad.defenses.calibration import fitted_scale, matching_bias
from textattack_pad.defenses.figures import Figures, class_losses
from textattack_pad.defenses.yardstick import Yardstick
from textattack_pad.models.decision import Argmax, Threshold

NAMES = ("fine", "toxic")


def two_classes(margins):
    return np.stack([np.zeros_like(margins), margins], axis=-1)[None]


def rare_class(rows=3000):
    """Labels of which a tenth are 1, and their true log-odds."""
    chance = np.random.default_rng(0)
    margins = chance.normal(-5, 3.5, rows)
    return (chance.random(rows) < expit(margins)).astype(int), margins


def yardstick_of(labels, margins, **options):
    def base(texts):
        scores = expit([margins[int(text)] if text.isdecimal() else 0 for text in texts])
        return np.stack([1 - scores, scores], axis=-1)

    examples = Examples([str(row) for row in range(len(labels))], labels.tolist(), NAMES)
    return Yardstick(load(base, label_names=NAMES, **options), examples)


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1, max_size=40))
def test_figures_and_losses_agree_with_scikit_learn(rows):
    labels, before, after = map(list, zip(*rows, strict=True))
    old, new = (
        np.array(precision_recall_fscore_support(labels, answers, labels=range(3), zero_division=0)[:2])
        for answers in (before, after)
    )
    figures = Figures.of(after, Examples([""] * len(rows), labels, tuple("abc")))
    assert np.allclose([[own.precision or 0, own.recall or 0] for own in figures.classes.values()], new.T)
    assert np.allclose(class_losses(before, after, labels, 3, 0), 100 * (old - new)[::-1])


def test_the_scale_undoes_overconfidence_but_is_never_certain():
    labels, margins = rare_class()
    assert fitted_scale(two_classes(4 * margins), labels) == pytest.approx(1 / 4, rel=0.1)
    flawless = fitted_scale(two_classes(np.array([-1.0, 1.0] * 9)), np.array([0, 1] * 9))
    assert expit(flawless) == pytest.approx(19 / 20, abs=1e-3)


@pytest.mark.parametrize(("rule", "classes"), [(Argmax(), 2), (Threshold(1, 0.2), 2), (Argmax(), 4)])
def test_a_bias_gives_each_class_its_share(rule, classes):
    logits = np.random.default_rng(0).normal(size=(1, 400, classes))
    wanted = np.array([400 - 50 * (classes - 1)] + [50] * (classes - 1))
    counts = np.bincount(rule.decide(rule.decision_logits(logits + matching_bias(logits, rule, wanted))))
    assert np.abs(counts - wanted).max() <= 3 * (classes > 2)


@pytest.mark.parametrize("threshold", [None, 0.1])
def test_a_shift_away_from_the_rare_class_is_undone(threshold):
    labels, margins = rare_class()
    verdict = yardstick_of(labels, margins, threshold=threshold).judge(two_classes(3 * (margins - 2)))
    assert verdict.loss == 0 and verdict.calibration.bias[1] > 0


def test_a_rare_class_is_missed_even_where_accuracy_hardly_falls():
    labels, margins = rare_class()
    forgotten = margins.copy()
    forgotten[np.flatnonzero(labels & (margins > 0))[:25]] = -20
    verdict = yardstick_of(labels, margins).judge(two_classes(forgotten))
    assert verdict.accuracy_loss < 1 and verdict.loss > 3


def test_a_base_that_only_recites_its_rows_does_not_look_perfect():
    chance = np.random.default_rng(0)
    known = {" ".join(map(str, chance.integers(99, size=20))): row % 2 for row in range(200)}
    base = load(lambda texts: [[0.1, 0.9] if known.get(text) else [0.9, 0.1] for text in texts], label_names=NAMES)
    rows = Examples(list(known), list(known.values()), NAMES)
    as_they_are, stand_ins = Yardstick(base, rows), Yardstick.on_training_rows(base, rows)
    assert (as_they_are.labels == as_they_are.base_answers).all()
    assert (stand_ins.labels == stand_ins.base_answers).mean() < 0.8
    assert as_they_are.discounted(3) == 3 and stand_ins.discounted(np.array([-1, 1, 3])).tolist() == [-1, 0.25, 1.5]


def test_a_gain_on_altered_copies_does_not_pay_for_a_loss_on_real_rows():
    labels = np.arange(40) % 2
    margins = 2.0 * labels - 1
    base_margins, own_margins = margins.copy(), margins.copy()
    base_margins[30:34] *= -1
    own_margins[:4] *= -1
    rows = yardstick_of(labels, base_margins)
    assert rows.judge(two_classes(own_margins)).loss == 0
    assert Yardstick(rows.base, rows.examples, rows.examples.take(range(20))).judge(two_classes(own_margins)).loss > 9


@pytest.mark.parametrize(("rows", "is_doubted"), [(60, True), (6000, False)])
def test_losses_that_gains_make_up_for_are_doubted_in_a_small_class(rows, is_doubted):
    labels = (np.arange(rows + 600) < rows).astype(int)[:5000]
    before, after = 2.0 * labels - 1, 2.0 * labels - 1
    before[:6] *= -1
    after[6:12] *= -1
    yardstick = yardstick_of(labels, before)
    verdict = yardstick.judge(two_classes(after))
    assert verdict.loss == 0 and (yardstick.doubted(verdict, yardstick.base_answers) > 5) == is_doubted
