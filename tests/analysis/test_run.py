import csv
import json
import os
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
import transformers
from click.testing import CliRunner

from tests.analysis.tiny_lm import SENTENCES, save_tiny_lm
from textattack_pad import PADError, analyze_likelihood
from textattack_pad.analysis.likelihood import store
from textattack_pad.cli import main
from textattack_pad.errors import ModelError, OutputError


@pytest.fixture
def scored_bands(monkeypatch):
    """The bands of each pass that was really computed."""
    calls, score = [], store.score
    monkeypatch.setattr(store, "score", lambda *arguments: calls.append(arguments[2].bands) or score(*arguments))
    return calls


@pytest.fixture
def no_report(monkeypatch):
    """Skip the drawing, which takes longer than the tiny model."""
    target = "textattack_pad.analysis.likelihood.run.write_layer_report"
    monkeypatch.setattr(target, lambda _, folder: (folder / "report.html").touch())


def test_the_command_writes_every_model_band_and_layer(tiny_lm, tmp_path):
    other, data, output = (
        save_tiny_lm(tmp_path / Path(tiny_lm).name, "roberta"),
        tmp_path / "texts.jsonl",
        tmp_path / "out",
    )
    data.write_text("\n".join(json.dumps({"text": text}) for text in SENTENCES))
    arguments = [
        "--model",
        tiny_lm,
        other,
        "--dataset",
        data,
        "--num-examples",
        20,
        "--band",
        "all",
        "--output",
        output,
    ]
    result = CliRunner().invoke(main, ["likelihood", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    rows = list(csv.DictReader((output / "layers.csv").read_text().splitlines()))
    assert len({(row["model"], row["band"], row["layer"]) for row in rows}) == len(rows) == 2 * 5 * 3
    for row in rows:
        assert row["condition"] == ("perturbed" if row["band"] else "original") and row["sentences"] == "20"
        assert -1 <= float(row["rho_low"]) < float(row["rho"]) < float(row["rho_high"]) <= 1
        assert 0 < float(row["token_attention"]) < 1 and 0 < float(row["likelihood"]) < 1
    assert all((output / name).read_bytes().startswith(b"\x89PNG") for name in ("correlation.png", "lengths.png"))
    assert {row["model"] for row in rows} == {Path(other).name, f"{Path(other).name} (2)"}
    written = b"".join(path.read_bytes() for path in output.iterdir() if path.is_file())
    assert tmp_path.parent.name.encode() not in written and b"texts.jsonl" in written


def test_table_1_takes_the_layer_with_the_highest_perturbed_rho(tiny_lm):
    result = analyze_likelihood(tiny_lm, dataset=SENTENCES)
    ((before, after),) = result.strongest()
    assert after.rho == max(row.rho for row in result.layers if row.condition == "perturbed")
    assert (before.condition, before.layer) == ("original", after.layer)
    lengths = result.lengths[Path(tiny_lm).name]
    assert lengths.sentences.total() == lengths.words.total() == result.samples


def test_a_run_resumes_extends_and_mends_damaged_scores(tiny_lm, tmp_path, scored_bands, no_report):
    first = analyze_likelihood(tiny_lm, tmp_path, dataset=SENTENCES)
    assert analyze_likelihood(tiny_lm, tmp_path, dataset=SENTENCES) == first
    both = analyze_likelihood(tiny_lm, tmp_path, dataset=SENTENCES, bands=["lowest", "top"])
    (damaged,) = tmp_path.glob("scores/*-lowest.npz")
    os.truncate(damaged, 100)
    assert analyze_likelihood(tiny_lm, tmp_path, dataset=SENTENCES, bands=["lowest", "top"]) == both
    assert scored_bands == [("lowest",), ("top",), ("lowest",)]


def test_new_weights_under_the_same_name_are_scored_again(tmp_path, no_report):
    results = [
        analyze_likelihood(save_tiny_lm(tmp_path / "lm", seed=seed), tmp_path / "out", dataset=SENTENCES)
        for seed in (0, 1)
    ]
    assert results[0].layers[0].likelihood != results[1].layers[0].likelihood


def test_other_work_is_not_overwritten(tiny_lm, tmp_path, no_report):
    analyze_likelihood(tiny_lm, tmp_path / "out", dataset=SENTENCES)
    for change in ({"seed": 1}, {"bands": "top"}, {"masked": True}, {"num_examples": 9}):
        with pytest.raises(OutputError, match="--overwrite"):
            analyze_likelihood(tiny_lm, tmp_path / "out", dataset=SENTENCES, **change)
    assert analyze_likelihood(tiny_lm, tmp_path / "out", dataset=SENTENCES, num_examples=9, overwrite=True).samples == 9
    for foreign in (tmp_path, tmp_path / "out" / "report.html"):
        with pytest.raises(OutputError, match="other work"):
            analyze_likelihood(tiny_lm, foreign, dataset=SENTENCES, overwrite=True)


@pytest.mark.parametrize("stage", ["stored_scores", "write_layer_report"])
def test_a_stopped_overwrite_keeps_the_earlier_report(tiny_lm, tmp_path, monkeypatch, no_report, stage):
    def files():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.name != "scores"}

    analyze_likelihood(tiny_lm, tmp_path, dataset=SENTENCES)
    for name in ("report.html", "edits.csv"):
        (tmp_path / name).write_text("earlier")
    before = files()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"textattack_pad.analysis.likelihood.run.{stage}", Mock(side_effect=KeyboardInterrupt))
        analyze_likelihood(tiny_lm, tmp_path, dataset=SENTENCES, seed=1, overwrite=True)
    assert files() == before
    with pytest.raises(OutputError, match="--overwrite"):
        analyze_likelihood(tiny_lm, tmp_path, dataset=SENTENCES, seed=1)
    analyze_likelihood(tiny_lm, tmp_path, dataset=SENTENCES, seed=1, overwrite=True)
    assert files().keys() == {"report.html", "likelihood_run.json"} and files()["report.html"] == b""


def test_the_folder_is_locked_and_apart_from_the_inputs(tiny_lm, tmp_path, monkeypatch):
    with pytest.raises(OutputError, match="needs as an input"):
        analyze_likelihood(tiny_lm, Path(tiny_lm, "out"), dataset=SENTENCES)
    monkeypatch.setattr(store, "score", lambda *_: analyze_likelihood(tiny_lm, tmp_path, dataset=SENTENCES))
    with pytest.raises(OutputError, match="Another command"):
        analyze_likelihood(tiny_lm, tmp_path, dataset=SENTENCES)


def test_a_stored_folder_of_format_1_is_taken_up_whole(tmp_path, monkeypatch, scored_bands):
    """Its record names the model by a path."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "fixtures" / "likelihood-1", tmp_path / "stored"))
    before = Path("output/layers.csv").read_text()
    analyze_likelihood("./lm", "output", dataset="texts.jsonl")
    assert not scored_bands and Path("output/layers.csv").read_text() == before.replace("./lm", "lm")
    assert json.loads(Path("output/likelihood_run.json").read_text())["parts"] == ["lm lowest"]


def test_a_slow_tokenizer_is_refused_before_any_work(tiny_lm, tmp_path, monkeypatch, scored_bands):
    monkeypatch.setattr(transformers.PreTrainedTokenizerFast, "is_fast", False)
    with pytest.raises(ModelError, match="slow tokenizer"):
        analyze_likelihood(tiny_lm, tmp_path / "out", dataset=SENTENCES)
    assert not scored_bands and not (tmp_path / "out").exists()


def test_an_unfit_model_is_refused_before_any_work(tiny_lm, tiny_base, tmp_path, scored_bands):
    with pytest.raises(ModelError, match="no trained language-model head"):
        analyze_likelihood([tiny_lm, tiny_base], tmp_path / "out", dataset=SENTENCES)
    assert not scored_bands and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "options",
    [{"bands": "high"}, {"bands": []}, {"seed": -1}, {"num_examples": 0}, {"precision": "int4"}, {"device": "abacus"}],
)
def test_bad_settings(tiny_lm, options):
    with pytest.raises(PADError, match=next(iter(options)).rstrip("s")):
        analyze_likelihood(tiny_lm, dataset=SENTENCES, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give --output"),
        (["two", "words"], "in quotes"),
        (["a sentence", "--output", "out"], "Leave out either"),
        (["a sentence", "--model", "m", "--output", "out"], "Leave out either"),
        (["a sentence", "--band", "top"], "--band doesn't apply"),
        (["--layer", "1", "--output", "out"], "--layer doesn't apply"),
        (["--examples", "e", "--dataset", "d", "--output", "out"], "--dataset doesn't apply"),
    ],
)
def test_options_that_clash(arguments, message):
    result = CliRunner().invoke(main, ["likelihood", *arguments])
    assert result.exit_code == 2 and message in result.output


@pytest.mark.real
def test_distilbert_on_wordnet_comes_near_the_papers_table_1():
    series = analyze_likelihood(num_examples=400).series()
    before, after = (rows[4] for rows in series.values())
    assert (before.token_attention, after.token_attention) == pytest.approx((0.065, 0.045), abs=0.005)
    assert (before.likelihood, after.likelihood) == pytest.approx((0.785, 0.017), abs=0.04)
    assert before.rho_low < 0.033 < before.rho_high and after.rho_low < 0.688 < after.rho_high
