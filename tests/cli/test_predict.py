import json

import pytest
from click.testing import CliRunner

from tests.tiny import TEXTS, tiny_classifier
from textattack_pad import load
from textattack_pad.cli import main


def predict(*arguments):
    return CliRunner().invoke(main, ["predict", *map(str, arguments)], catch_exceptions=False)


def records(*arguments):
    return [json.loads(line) for line in predict(*arguments, "--json").stdout.splitlines()]


def test_json_gives_the_probabilities_that_python_gives(tiny_pad):
    for record, expected in zip(records(tiny_pad, *TEXTS), load(tiny_pad).probabilities(TEXTS), strict=True):
        assert record["probabilities"] == pytest.approx(expected) and record["label"] == expected.argmax()


def test_the_threshold_moves_the_labels(tiny_pad):
    assert {record["label"] for record in records(tiny_pad, *TEXTS, "--threshold", "1e-9")} == {1}
    lines = predict(tiny_pad, *TEXTS, "--threshold", "negative=1e-9").stdout.splitlines()
    assert [line.split("\t")[0] for line in lines] == ["negative"] * len(TEXTS)
    refused = predict(tiny_pad, "a film", "--threshold", "spam=0.3")
    assert refused.exit_code == 1 and "negative, positive" in refused.output


def test_a_multi_label_model_prints_all_its_labels(tmp_path):
    model, tokenizer = tiny_classifier(labels=("toxic", "threat", "insult"))
    model.config.problem_type = "multi_label_classification"
    load((model, tokenizer)).save_pretrained(tmp_path / "model")
    options = ["--threshold", "1e-9", "--threshold", "threat=0.999999999"]
    assert predict(tmp_path / "model", "a film", *options).stdout == "toxic,insult\t1,1\ta film\n"
    assert predict(tmp_path / "model", "a film", "--threshold", "0.999999999").stdout == "-\t-\ta film\n"
    (record,) = records(tmp_path / "model", "a film", *options)
    assert (record["label"], record["label_name"], len(record["probabilities"])) == ([0, 2], ["toxic", "insult"], 3)


def test_a_python_file_is_a_model(tmp_path):
    (tmp_path / "mine.py").write_text("def model(texts):\n    return [[9.5, len(text)] for text in texts]")
    assert [record["label"] for record in records(tmp_path / "mine.py", "short", "a much longer text")] == [0, 1]
