"""The scorer from `train` to `predict`, `evaluate` and `export`."""

import json
from dataclasses import replace
from itertools import compress

import numpy as np
import pytest
from click.testing import CliRunner

from textattack_pad import PADError, evaluate, export, load, train
from textattack_pad.cli import main
from textattack_pad.data import Examples, read_examples
from textattack_pad.defenses.pad_plus.scorer_budget import Mixtures
from textattack_pad.defenses.yardstick import Yardstick
from textattack_pad.scorer.word_scorer import SumScorer

QUICK = {"num_examples": 12, "min_similarity": -1, "judge": "none"}


@pytest.fixture(scope="module")
def rows(reviews):
    return read_examples(reviews)


@pytest.fixture(scope="module")
def caught(trained_base, reviews, tmp_path_factory):
    folder = tmp_path_factory.mktemp("caught")
    train(trained_base, reviews, folder, validation=reviews, catch="negative", epochs=1)
    return folder


def test_the_folder_records_the_threat_and_what_other_budgets_buy(trained_plus):
    config = json.loads((trained_plus / "pad_config.json").read_text())
    assert config["serving"]["scorer"]["threat"] == {"share": 0.25, "lists": ["WordNet"], "added_text": False}
    assert [offer["max_clean_loss"] for offer in config["training"]["findings"]["budgets"]] == [0.5, 1, 2, 3, 5]


def test_certified_rows_survive_and_bound_the_attacked_figure(trained_plus, rows, tmp_path):
    results = evaluate(trained_plus, rows, tmp_path, attacks=["textfooler", "deepwordbug"], **QUICK).results
    base, own, _, typos = results[:4]
    assert base.certified_accuracy is typos.certified_accuracy is None
    assert base.robust_accuracy < own.certified_accuracy <= own.robust_accuracy


def test_a_broken_certificate_fails_loudly(trained_plus, rows, tmp_path, monkeypatch):
    classifier = load(trained_plus)
    deaf = replace(classifier.serving.scorer, weight=1e3)  # leaves every text to the network
    monkeypatch.setattr(type(classifier), "certify", lambda _, texts: [True] * len(texts))
    (tmp_path / "list.json").write_text('{"bad": ["great"], "dull": ["great"], "good": ["awful"], "fine": ["awful"]}')
    monkeypatch.setattr(type(deaf.threat), "covers_attack", lambda *_: True)
    model, options = (
        classifier.with_serving(replace(classifier.serving, scorer=deaf)),
        QUICK | {"attacks": "textfooler"},
    )
    with pytest.raises(PADError, match="certifies"):
        evaluate(model, rows, tmp_path / "out", synonyms=tmp_path / "list.json", **options)


def test_with_catch_added_text_is_certified_and_other_rows_are_not(caught, rows, tmp_path):
    certified = np.array(load(caught).certify(rows.texts))
    assert certified[np.equal(rows.labels, 0)].mean() > 0.4 and not certified[np.equal(rows.labels, 1)].any()
    base, own = evaluate(caught, rows, tmp_path, attacks="padding", **QUICK).results
    assert base.robust_accuracy == 0 and own.robust_accuracy >= own.certified_accuracy > 0.3


def test_a_scorer_that_is_often_wrong_gets_only_the_say_that_the_budget_allows(trained_plus, rows):
    classifier = load(trained_plus)
    scorer, yardstick = classifier.serving.scorer, Yardstick(classifier.undefended(), rows)
    table = np.array([[9, 0], [0, 9], [0, 3]], np.float16)  # it takes "dull" for praise, though less surely
    wrong = SumScorer(["awful", "great", "dull"], table, (0, 0), 20, replace(scorer.threat, share=0), None)
    mixtures = Mixtures(classifier, wrong, yardstick, rows)
    careful, bold = mixtures.within(0), mixtures.within(100)
    assert careful.verdict.loss == 0 < bold.verdict.loss and careful.serving.scorer.weight > bold.serving.scorer.weight
    assert classifier.with_serving(careful.serving).predict(rows.texts) == rows.labels


def test_a_loss_that_few_validation_rows_miss_is_found_on_the_training_rows(trained_plus, rows):
    classifier = load(trained_plus)
    lucky = rows.take([row for row, text in enumerate(rows.texts) if "dull" not in text][:60])
    table, threat = np.array([[9, 0], [0, 9], [0, 3]], np.float16), replace(classifier.serving.scorer.threat, share=0)
    wrong = SumScorer(["awful", "great", "dull"], table, (0, 0), 20, threat, None)
    chosen = Mixtures(classifier, wrong, Yardstick(classifier.undefended(), lucky), rows).within(1)
    assert classifier.with_serving(chosen.serving).predict(rows.texts) == rows.labels


def test_it_drops_out_on_pairs_and_train_says_so(trained_base, rows, tmp_path):
    told, pairs = [], Examples([("the film", text) for text in rows.texts], rows.labels, rows.label_names)
    train(trained_base, pairs, tmp_path, epochs=1, num_examples=16, tell=told.append)
    assert load(tmp_path).serving.scorer is None and "scorer is left out, since the label of a pair" in told[-1]


def test_predict_shows_the_words_that_carried_the_decision(trained_plus, rows):
    text = next(compress(rows.texts, load(trained_plus).certify(rows.texts)))
    adjective = text.split()[6]
    answer = json.loads(CliRunner().invoke(main, ["predict", str(trained_plus), text, "--explain", "--json"]).stdout)
    assert answer["certified"] and answer["words"][0][0] == adjective
    assert (
        f"\tcertified\t{adjective} +"
        in CliRunner().invoke(main, ["predict", str(trained_plus), text, "--explain"]).stdout
    )


def test_an_export_keeps_the_scorer(trained_plus, rows, tmp_path):
    source, served = load(trained_plus), load(export(trained_plus, tmp_path / "served").folder)
    assert served.certify(rows.texts) == source.certify(rows.texts) and any(served.certify(rows.texts))
    assert served.predict(rows.texts) == source.predict(rows.texts)
