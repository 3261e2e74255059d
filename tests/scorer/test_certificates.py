"""Certificates are sound, on random scorers around random networks."""

import pickle
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_pad import load
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.models.serving import Calibration, Serving
from textattack_pad.repair import Repairer
from textattack_pad.scorer.threat import Threat
from textattack_pad.scorer.word_scorer import AlarmScorer, SumScorer
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.text import with_case_of

SYNONYMS = {
    "good": ("fine", "first rate", "a"),
    "bad": ("awful", "b", "terible"),
    "film": ("story", "ter", "..."),
    "plot": ("rible", "d"),
    "dull": ("slow", "not good"),
    "the": ("awful",),  # a stop word, which the threat leaves out
}
WORDS = ["good", "fine", "first", "rate", "bad", "awful", "terrible", "film", "story", "plot", "dull", "slow", "not"]
CHUNKS = [*SYNONYMS, "Good!", "BAD,", "good/bad", "gооd", "a", "b", "d", "b a d", "film.plot", "'dull'", "-", "zzq"]
REPAIRER = Repairer()
texts = st.lists(st.sampled_from(CHUNKS), min_size=3, max_size=9).map(" ".join)


def mixed(seed, classes=2, catch=None, threshold=None, calls=None):
    """A network whose answers are as erratic as they can be, mixed with a random scorer."""
    chance, names = np.random.default_rng(seed), [f"class {index}" for index in range(classes)]

    def network(texts):
        (calls if calls is not None else []).extend(texts)
        return [
            np.random.default_rng(xxhash.xxh32_intdigest(ascii(text).encode())).normal(0, 30, classes) for text in texts
        ]

    table = chance.normal(0, 1, (len(WORDS), classes)) + 2 * np.eye(classes)[seed % classes]
    if catch is not None:
        table = np.abs(table) * np.eye(classes)[catch]
    threat = Threat.of(SYNONYMS, ("list.json",), added_text=catch is not None)
    bias = -chance.uniform(0, 1, classes) * (1 if catch is None else 3 * np.eye(classes)[catch])
    kind = SumScorer if catch is None else AlarmScorer
    scorer = kind(WORDS, table.astype(np.float16), tuple(bias.tolist()), 5, threat, REPAIRER, weight=0.7)
    calibration = Calibration(2.0, tuple(chance.normal(0, 0.3, classes).tolist()))
    serving = Serving(REPAIRER, scorer, None if catch is None else names[catch], {}, calibration)
    return load(network, label_names=names).with_serving(serving).with_options(threshold=threshold)


def allowed_changes(text):
    """With TextAttack's idea of a word, and none of the scorer's code."""
    original = EditedText.of(text)
    options = {
        index: [with_case_of(word, other) for other in SYNONYMS[word.lower()]]
        for index, word in enumerate(original.words)
        if word.lower() in SYNONYMS.keys() - {"the"}
    }
    for count in range(len(original.words) // 4 + 1):
        for indices in combinations(options, count):
            for words in product(*(options[index] for index in indices)):
                yield original.with_changes(dict(zip(indices, words, strict=True))).text


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"threshold": 0.8},
        {"classes": 3},
        {"classes": 3, "threshold": "class 0=0.2"},
        {"catch": 1},
        {"classes": 3, "catch": 2, "threshold": 0.7},
    ],
    ids=str,
)
def test_no_allowed_change_alters_a_certified_label(options):
    verdicts = []

    @settings(max_examples=60)
    @given(texts, st.integers(0, 99), st.lists(st.sampled_from(CHUNKS), max_size=4).map(" ".join), st.integers(0, 70))
    def check(text, seed, added, place):
        classifier, changed = mixed(seed, **options), list(allowed_changes(text))
        if "catch" in options:
            changed += [f"{'slow ' * place}{added} {own} {added}" for own in changed]
        scorer = classifier.serving.scorer
        (low, high), scores = scorer.bounds([text]), scorer.scores(changed)
        assert (low - 1e-9 <= scores).all() and (scores <= high + 1e-9).all()
        verdicts.extend(classifier.certify([text]))
        if verdicts[-1]:
            labels = classifier.rule.decide(classifier.decision_logits(changed, "fp32"))
            assert set(labels) == set(classifier.predict([text]))

    check()
    assert 3 < sum(verdicts) < len(verdicts) - 3


def test_the_bounds_of_plain_words_are_reached():
    scorer = mixed(0).serving.scorer
    scorer.threat.synonyms.update(good=["fine", "slow"], bad=["awful"], film=["story"], plot=[], dull=["slow"])
    text = "good film bad plot not good not dull"
    changed = [
        " ".join(words)
        for words in product(*([word, *scorer.threat.synonyms.get(word, ())] for word in text.split()))
        if sum(new != old for new, old in zip(words, text.split(), strict=True)) <= 2
    ]
    scores = scorer.scores(changed)
    np.testing.assert_allclose(np.concatenate(scorer.bounds([text])), [scores.min(axis=0), scores.max(axis=0)])


@given(st.lists(texts, min_size=1, max_size=8), st.integers(0, 99))
def test_labels_agree_with_probabilities_whether_or_not_the_network_is_skipped(rows, seed):
    classifier = mixed(seed, classes=3)
    assert classifier.predict(rows) == classifier.probabilities(rows).argmax(axis=1).tolist()


def test_a_text_that_the_scorer_decides_skips_the_network():
    calls = []
    classifier = mixed(1, calls=calls)
    calls.clear()
    classifier.predict(["fine story first rate slow", "zzq"])
    assert calls == ["zzq"]


def test_pairs_unspaced_writing_and_models_without_a_scorer_get_no_certificate():
    classifier, text = mixed(1), "fine story first rate slow"
    assert classifier.certify([text, (text, text), f"{text} 好", ""]) == [True, False, False, False]
    assert classifier.with_serving(Serving()).certify([text]) == [False]


def test_an_alarms_bound_holds_wherever_a_long_text_stands_and_filler_does_not_add_up():
    scorer = mixed(1, catch=1).serving.scorer
    table = scorer.table * np.isin(WORDS, ["rate", "not"])[:, None]
    scorer = replace(scorer, table=table.astype(np.float16), span=8)
    text = " ".join(["rate " + "good " * 5] * 12)
    moved = [f"{'slow ' * shift}{text.replace('good', swap)}" for shift in range(20) for swap in ("good", "fine")]
    assert (scorer.scores(moved) >= scorer.bounds([text])[0] - 1e-9).all()
    once, often = scorer.scores([("rate " + "slow " * 70) * count for count in (1, 50)])
    assert once.tolist() == often.tolist()


def test_an_alarm_never_overrules_the_networks():
    scorer = mixed(1, catch=1).serving.scorer
    assert scorer.mix(scorer.scores(["", "zzq", "fine"]), np.tile([0.0, 9], (1, 3, 1))).argmax(axis=-1).all()


def test_the_threat_knows_what_it_covers(tmp_path):
    threat = mixed(0, catch=1).serving.scorer.threat
    assert threat.covers("a Good film plot", "a Fine film plot") and threat.covers("good film", "so good film too")
    assert not threat.covers("a good film plot", "a fine story plot")  # too many
    assert not threat.covers("the good film plot", "awful good film plot")
    for name, listed, covered in (("a", '{"good": ["fine"]}', True), ("b", '{"good": ["nice"]}', False)):
        (tmp_path / name).write_text(listed)
        assert threat.covers_attack("synonyms", AttackSettings(synonyms=tmp_path / name)) == covered
    assert not threat.covers_attack("synonyms", AttackSettings(synonyms=tmp_path / "a", max_words=0.5))
    assert not threat.covers_attack("synonyms", AttackSettings())  # it wasn't trained with WordNet


def test_a_used_scorer_pickles_and_is_saved_whole(tmp_path):
    serving, rows = mixed(0).serving, ["good film", "BAD, plot b a d"]
    bounds = serving.scorer.bounds(rows)
    for copy in (pickle.loads(pickle.dumps(serving)), Serving.read(serving.save(tmp_path), tmp_path.joinpath)):
        np.testing.assert_array_equal(copy.scorer.bounds(rows), bounds)
        assert copy.contents() == serving.contents()
