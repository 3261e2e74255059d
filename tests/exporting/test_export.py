import json
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.exporting.defended import DISGUISED, defended
from tests.tiny import FAMILIES, PAIRS, TEXTS, WORDS, tiny_classifier
from textattack_pad import export, load
from textattack_pad.cli import main
from textattack_pad.defenses.shield.model import ShieldModel
from textattack_pad.errors import ModelError, OutputError, SettingError
from textattack_pad.exporting import run

ALL_TEXTS = [*TEXTS, *PAIRS, *DISGUISED]
sentences = st.lists(st.sampled_from([*WORDS, "gооd", "[PAD]", "?", "東京"]), max_size=90).map(" ".join)


def assert_same(source, exported, texts=ALL_TEXTS):
    np.testing.assert_allclose(exported.member_logits(texts), source.member_logits(texts), atol=1e-3)
    assert exported.predict(texts) == source.predict(texts)


@given(texts=st.lists(sentences | st.tuples(sentences, sentences), min_size=1, max_size=5))
def test_an_export_is_its_source(source, exported, texts):
    served = load(exported)
    assert_same(source, served, texts)
    assert served.truncated(texts) == source.truncated(texts) and served.certify(texts) == source.certify(texts)
    assert [served.visible_spans(text) for text in texts] == [source.visible_spans(text) for text in texts]


@pytest.mark.parametrize(
    ("family", "layer"), [(family, index % 3) for index, family in enumerate(FAMILIES) if family != "xlm-roberta"]
)
def test_every_family(family, layer, tmp_path):
    source = defended(family, layer)
    assert_same(source, load(export(source, tmp_path / "out").folder))


def test_a_plain_multi_label_model_keeps_its_options(tmp_path):
    model, tokenizer = tiny_classifier(labels="abc")
    model.config.problem_type, tokenizer.truncation_side = "multi_label_classification", "left"
    source = load((model, tokenizer), threshold={"b": 0.2}, max_length=10)
    assert_same(source, load(export(source, tmp_path / "out").folder))


def test_int8_is_used_and_keeps_the_labels(source, exported, tmp_path):
    served = load(export(source, tmp_path / "out", precision="int8").folder, precision="auto")
    assert served.predict(ALL_TEXTS + WORDS) == source.predict(ALL_TEXTS + WORDS)
    assert 1e-4 < np.abs(served.probabilities(WORDS) - source.probabilities(WORDS)).max() < 0.1
    np.testing.assert_allclose(load(served, precision="fp32").probabilities(WORDS), source.probabilities(WORDS), 1e-3)
    with pytest.raises(SettingError, match="--precision int8"):
        load(exported, precision="int8")


def test_it_is_shared_between_threads_and_processes(source, exported):
    served = pickle.loads(pickle.dumps(load(exported)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: served.predict([text])[0], ALL_TEXTS * 3)) == source.predict(ALL_TEXTS * 3)


def test_the_command(tiny_pad, reviews, tmp_path):
    folder, runner = tmp_path / "out", CliRunner()
    command = ["export", str(tiny_pad), "--output", str(folder), "--dataset", str(reviews), "--num-examples", "9"]
    assert "labels on 42 texts" in runner.invoke(main, command).output
    assert "--overwrite" in runner.invoke(main, command).output
    assert runner.invoke(main, [*command, "--overwrite"]).exit_code == 0
    before, after = (runner.invoke(main, ["predict", str(model), *TEXTS]).output for model in (tiny_pad, folder))
    assert before == after
    for file in folder.iterdir():
        assert os.fsencode(tiny_pad.parent) not in file.read_bytes()
        assert file.stat().st_mode == (folder / "README.md").stat().st_mode


def test_its_requirements_are_enough(exported):
    """Every installed package that `requirements.txt` doesn't lead to is hidden from the command."""
    needed = [Requirement(line).name for line in (exported / "requirements.txt").read_text().split()]
    for name in needed:
        wanted = (r for r in map(Requirement, requires(name) or ()) if not r.marker or r.marker.evaluate({"extra": ""}))
        needed += {canonicalize_name(requirement.name) for requirement in wanted} - set(needed)
    allowed = {*needed, "textattack-pad"}
    hidden = [m for m, names in packages_distributions().items() if allowed.isdisjoint(map(canonicalize_name, names))]
    assert {"torch", "transformers", "textattack", "onnx"} <= set(hidden)
    script = f"import sys; sys.modules |= dict.fromkeys({hidden}); from textattack_pad.cli import main; main()"
    command = [sys.executable, "-c", script, "predict", exported, "--json", "--", *DISGUISED, "a lovley storry"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines[:-1]] == load(exported).predict(DISGUISED)


def test_what_cannot_be_exported_is_refused(exported, tiny_pad, tmp_path):
    cases = {
        "random numbers": ShieldModel(*tiny_classifier()),
        "gpt2": tiny_classifier("gpt2"),
        "Only a Hugging Face": lambda texts: [[0.4, 0.6]] * len(texts),
        "already exported": exported,
    }
    for message, model in cases.items():
        with pytest.raises(ModelError, match=message):
            export(model, tmp_path / "out")
    with pytest.raises(ModelError, match="int8 covers"):
        export(tiny_classifier("albert"), tmp_path / "out", precision="int8")
    with pytest.raises(OutputError, match="needs as an input"):
        export(tiny_pad, tiny_pad, overwrite=True)
    assert not list(tmp_path.iterdir())


def test_an_export_that_differs_leaves_the_earlier_one(source, exported, tmp_path, monkeypatch):
    folder, graph = shutil.copytree(exported, tmp_path / "out"), run.encoder_graph
    other = defended(layer=1).model
    monkeypatch.setattr(run, "encoder_graph", lambda _, *options: graph(other, *options))
    with pytest.raises(ModelError, match="logits differ"):
        export(source, folder, overwrite=True)
    assert load(folder).identity() == load(exported).identity()


@pytest.mark.parametrize("name", ["pad_export.json", "network.weights", "tokenizer.json", "repair.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:-9])])
def test_damage_is_explained(exported, tmp_path, name, damage):
    folder = shutil.copytree(exported, tmp_path / "copy")
    damage(folder / name)
    with pytest.raises(ModelError, match="is damaged"):
        load(folder)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "pad_export.json").write_text('{"format_version": 99}')
    with pytest.raises(ModelError, match="Upgrade"):
        load(tmp_path)
