import csv
import json
import os

import pytest
import torch
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

from tests.analysis.tiny_lm import SENTENCES, write_examples
from textattack_pad import PADError, analyze_attacks, load, score_words
from textattack_pad.analysis.likelihood.attack_log import read_attack_logs
from textattack_pad.analysis.likelihood.detection import replaced_words
from textattack_pad.analysis.likelihood.language_model import LanguageModel
from textattack_pad.analysis.likelihood.words import read_words
from textattack_pad.cli import main


@pytest.mark.parametrize(
    ("before", "after", "edits"),
    [
        ("The film was good.", "the film was go0d", [("good", "go0d")]),
        ("a dull plot and cast", "a du ll plot and story", [("dull", "du ll"), ("cast", "story")]),
        ("a dull plot", "a plot", []),
        ("a " * 70 + "good", "a " * 70 + "bad", []),
    ],
)
def test_replaced_words(tiny_lm, before, after, edits):
    words = dict(zip((before, after), read_words(LanguageModel(tiny_lm), [before, after], 0, False), strict=True))
    found = [tuple(" ".join(w.text for w in side) for side in edit) for edit in replaced_words(before, after, words)]
    assert found == edits


def test_each_row_counts_once_however_many_views(tmp_path):
    (log,) = read_attack_logs(write_examples(tmp_path, "m"))
    assert (len(log.clean), len(log.attacked)) == (12, 6)


def test_areas_and_edits_match_a_direct_calculation(tiny_lm, tiny_pad, tmp_path):
    (log,) = read_attack_logs(write_examples(tmp_path, tiny_pad))
    texts, truth = [*log.attacked.values(), *log.clean.values()], [1] * 6 + [0] * 12
    words = read_words(LanguageModel(tiny_lm), texts, 2, False)
    probabilities = load(tiny_pad).member_logits(texts).double().softmax(-1)
    signals = {
        "likelihood": [-min(word.likelihood for word in text) for text in words],
        "self-attention": [-min(word.self_attention for word in text) for text in words],
        "disagreement": torch.std(probabilities[..., 0], dim=0),
        "confidence": probabilities.mean(0).amin(-1),
    }
    analysis = analyze_attacks(tmp_path, tiny_lm)
    expected = {name: roc_auc_score(truth, values) for name, values in signals.items()}
    assert {row.signal: row.auroc for row in analysis.detection} == pytest.approx(expected)
    (edits,) = analysis.edits
    assert (edits.edits, edits.pieces_after) == (6, 3)
    assert edits.likelihood_after == pytest.approx(sum(text[0].likelihood for text in words[:6]) / 6, rel=1e-3)
    before = [score_words(log.clean[row], tiny_lm)[0].self_attention for row in log.attacked]
    assert edits.attention_before == pytest.approx(sum(before) / 6, rel=1e-3)


def test_the_command_on_pairs_and_a_plain_model(tiny_lm, tiny_base, tmp_path):
    examples = write_examples(tmp_path, tiny_base, attack="=1+1\x1b", pairs=True)
    arguments = ["--examples", str(examples), "--model", tiny_lm, "--output", str(tmp_path / "out")]
    result = CliRunner().invoke(main, ["likelihood", *arguments])
    assert result.exit_code == 0 and "AUROC" in result.stdout and "\x1b" not in result.output
    rows = list(csv.DictReader((tmp_path / "out" / "detection.csv").read_text().splitlines()))
    assert [row["signal"] for row in rows] == ["likelihood", "self-attention", "confidence"]
    assert rows[0]["attack"].startswith("'=")
    assert tmp_path.parent.name.encode() not in b"".join(path.read_bytes() for path in (tmp_path / "out").iterdir())


def test_the_evaluations_journal_says_where_a_classifier_is(tiny_lm, tiny_pad, tmp_path):
    write_examples(tmp_path, "a name")
    (tmp_path / "attack-journal").mkdir()
    locations = {"a name": os.path.relpath(tiny_pad, tmp_path)}
    (tmp_path / "attack-journal" / "run.json").write_text(json.dumps({"locations": locations}))
    assert "disagreement" in [row.signal for row in analyze_attacks(tmp_path, tiny_lm, tmp_path / "inside").detection]


@pytest.mark.parametrize("name", ["gone", "model.py"])
def test_a_classifier_that_cant_be_opened_loses_only_its_own_signals(tiny_lm, tmp_path, caplog, name):
    (tmp_path / "model.py").write_text("raise SystemExit('a data file made this run')")
    analysis = analyze_attacks(write_examples(tmp_path, tmp_path / name), tiny_lm, tmp_path / "out")
    assert [row.signal for row in analysis.detection] == ["likelihood", "self-attention"]
    assert "left out" in caplog.text


def record(**changes):
    return {"model": "m", "attack": "a", "row": 0, "outcome": "success", "original": SENTENCES[0]} | changes


def test_one_success_that_replaces_no_word_gives_blanks(tiny_lm, tiny_base, tmp_path):
    (tmp_path / "examples.jsonl").write_text(json.dumps(record(model=str(tiny_base), adversarial="")))
    analyze_attacks(tmp_path, tiny_lm, tmp_path / "out")
    (row,) = csv.DictReader((tmp_path / "out" / "edits.csv").read_text().splitlines())
    assert (row["edits"], row["attention_fell"], row["rho"]) == ("0", "", "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"text": "good", "label": 1}, "line 1: not a record of an attack"),
        (record(adversarial=None), "line 1"),
        (record(adversarial=["a", "b"]), "is a pair"),
        (record(outcome="survived"), "No attack"),
    ],
)
def test_bad_files(tmp_path, content, message):
    (tmp_path / "examples.jsonl").write_text(json.dumps(content))
    with pytest.raises(PADError, match=message):
        analyze_attacks(tmp_path)
