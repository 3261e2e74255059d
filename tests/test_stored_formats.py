"""What a release has written must open in every later one. Never regenerate these fixtures: add a new folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from textattack_pad import evaluate, load
from textattack_pad.analysis.likelihood.attack_log import read_attack_logs
from textattack_pad.evaluation.searches import Searcher

STORED = sorted((Path(__file__).parent / "fixtures").glob("format-*"))


@pytest.fixture(params=STORED, ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    """The models name their base by a path from this folder."""
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))
    return json.loads(Path("expected.json").read_text())


def test_models_give_the_answers_that_they_gave(stored):
    assert len(stored["logits"]) >= 5
    for folder, logits in stored["logits"].items():
        np.testing.assert_allclose(load(folder).member_logits(stored["texts"]), logits, atol=1e-3, rtol=1e-3)
    for folder, certified in stored.get("certified", {}).items():
        assert load(folder).certify(stored["texts"]) == certified and any(certified)


def test_an_evaluation_is_taken_up_whole(stored, monkeypatch):
    before = json.loads(Path("report/summary.json").read_text())["results"]
    assert read_attack_logs(Path("report/examples.jsonl"))
    monkeypatch.setattr(Searcher, "_run", lambda *_: pytest.fail("a finished row was attacked again"))
    results = evaluate({"base": "base", "pad": "pad"}, "rows.jsonl", "report", **stored["evaluate"]).results
    for old, new in zip(before, results, strict=True):
        assert all(getattr(new, name) == old[name] for name in ("model", "attack", "success_rate", "robust_accuracy"))
