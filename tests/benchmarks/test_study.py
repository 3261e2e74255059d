import importlib
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("study")


def test_the_published_tables_are_those_of_the_record(study, tmp_path):
    page = Path(shutil.copy(ROOT / "docs" / "study.md", tmp_path))
    study.write_page(page, study.PLANS["reduced"], study.read_record(ROOT / "benchmarks" / "study_reduced.csv"))
    assert page.read_text() == (ROOT / "docs" / "study.md").read_text()


def test_an_ablation_makes_its_base_and_is_tabled_and_plotted(study, tiny_base, reviews, tmp_path):
    (tmp_path / "mr").mkdir()
    for split in ("train", "test"):
        shutil.copy(reviews, tmp_path / "mr" / f"{split}.jsonl")
    options = {"epochs": 25, "learning_rate": 3e-3, "max_length": 64}
    task = importlib.import_module("workspace").Task(
        "tiny", "mr", str(tiny_base), options, {"epochs": 1, "max_length": 64}
    )
    methods = {"pad": {}, "layer-1": {"defense": "pad", "layer": 1}}
    varied = study.Group("Layers", task, methods, ["deepwordbug", "viper"], 3, "layer")
    plan, record = {"layer": varied, "both": replace(varied, varied=None)}, {}
    for name, method in product(plan, methods):
        record |= study.measure(study.Workspace(tmp_path / "work", tmp_path, True), name, plan[name], method)
    study.write_record(tmp_path / "record.csv", record)
    study.write_page(tmp_path / "study.md", plan, study.read_record(tmp_path / "record.csv"))
    assert "| layer-1 " in (tmp_path / "study.md").read_text() and (tmp_path / "images/study-ablations.png").exists()
    assert all(rows == 3 >= clean >= deployed >= worst for rows, clean, deployed, worst, _ in record.values())
