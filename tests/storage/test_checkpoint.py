import json
import runpy
import shutil

import pytest
import transformers

from tests.tiny import TEXTS, save_tiny_classifier, tiny_classifier
from textattack_pad import PADEnsemble, PADError, load


@pytest.fixture
def folder(tiny_pad, tmp_path):
    return shutil.copytree(tiny_pad, tmp_path / "moved")


def edit_config(folder, change):
    config = json.loads((folder / "pad_config.json").read_text())
    change(config)
    (folder / "pad_config.json").write_text(json.dumps(config))


def test_the_folder_holds_only_the_plugins_and_works_once_moved(folder, tiny_pad):
    names = {path.name for path in folder.iterdir()} - {"__pycache__"}
    assert names == {"README.md", "pad_config.json", "pad_wrapper.py", "plugins.safetensors"}
    wrapper = runpy.run_path(str(folder / "pad_wrapper.py"))["model"]
    assert wrapper(TEXTS).argmax(dim=1).tolist() == load(tiny_pad).predict(TEXTS)


def test_a_different_base_is_refused(folder, tmp_path):
    other = save_tiny_classifier(tmp_path / "other", seed=1)
    edit_config(folder, lambda config: config["base"].update(name=str(other)))
    with pytest.raises(PADError, match="different base"):
        load(folder)


def test_a_moved_base_is_named_and_can_be_given(folder, tiny_base, tmp_path):
    edit_config(folder, lambda config: config["base"].update(name=str(tmp_path / "gone")))
    with pytest.raises(PADError, match=r"needs its base.*base\.name"):
        load(folder)
    assert PADEnsemble.from_pretrained(folder, base=tiny_base).config.members == 3


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda f: (f / "plugins.safetensors").write_bytes((f / "plugins.safetensors").read_bytes()[:-9]),
            "unreadable",
        ),
        (lambda f: (f / "plugins.safetensors").unlink(), "no plugins.safetensors"),
        (lambda f: (f / "pad_config.json").unlink(), "no pad_config.json"),
        (lambda f: (f / "pad_config.json").write_text("{"), "unreadable"),
        (lambda f: edit_config(f, lambda c: c["ensemble"].update(members=2)), "changed after"),
        (lambda f: edit_config(f, lambda c: c["ensemble"].update(layer=1)), "changed after"),
        (
            lambda f: (f / "plugins.safetensors").write_bytes((f / "plugins.safetensors").read_bytes()[:-1] + b"!"),
            "changed after",
        ),
        (lambda f: edit_config(f, lambda c: c["serving"].update(files=["repair.json"])), "repair.json"),
        (lambda f: edit_config(f, lambda c: c.update(format_version=3)), "Upgrade"),
        (shutil.rmtree, "no model folder"),
    ],
)
def test_a_damaged_folder_gets_one_clear_error(folder, damage, message):
    damage(folder)
    with pytest.raises(PADError, match=message):
        load(str(folder))


def test_loading_runs_no_code_from_the_folder(folder):
    (folder / "pad_wrapper.py").write_text("raise RuntimeError")
    assert len(load(folder).predict(TEXTS)) == len(TEXTS)


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    model, tokenizer = tiny_classifier()
    transformers.AutoModel.from_config(model.config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    with pytest.raises(PADError, match=r"no trained classification head.*--defense none"):
        load(tmp_path)


def test_other_work_is_never_replaced(folder):
    ensemble = PADEnsemble.from_pretrained(folder)
    with pytest.raises(PADError, match="--overwrite"):
        ensemble.save_pretrained(folder)
    ensemble.save_pretrained(folder, overwrite=True)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(PADError, match="other work"):
        ensemble.save_pretrained(folder, overwrite=True)
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_failed_save_leaves_the_earlier_model(folder, monkeypatch):
    ensemble, before = PADEnsemble.from_pretrained(folder), load(folder).member_logits(TEXTS)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("textattack_pad.storage.checkpoint.write_json", full_disk)
    with pytest.raises(PADError, match="No space"):
        ensemble.save_pretrained(folder, overwrite=True)
    assert load(folder).member_logits(TEXTS).equal(before)
    assert [path.name for path in folder.parent.iterdir()] == ["moved"]
