import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest
from safetensors.numpy import save_file

from textattack_pad.data import DataSource
from textattack_pad.errors import OutputError
from textattack_pad.storage.outputs import FolderKind, claim, shareable_name

MODEL = FolderKind("a model", "marker", replaces=("marker", "*.safetensors", "*.json"))
REPORT = FolderKind("a report", "marker")
both_kinds = pytest.mark.parametrize("kind", [MODEL, REPORT], ids=["replaced", "extended"])


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, kind=MODEL, content="new", inputs=(), overwrite=True):
    with claim(path, kind, inputs, overwrite) as output, output.draft() as draft:
        (draft / "marker").write_text(content)


def tree():
    return sorted(map(str, Path().rglob("*")))


@both_kinds
def test_only_the_result_is_left(kind):
    save("a/b", kind)
    assert tree() == ["a", "a/b", "a/b/marker"]


@both_kinds
def test_a_failure_leaves_the_earlier_result_or_nothing(kind):
    save("old", kind, "old")
    for path in ("old", "new/deep"):
        with pytest.raises(KeyboardInterrupt), claim(path, kind, overwrite=True) as output, output.draft() as draft:
            (draft / "marker").write_text("half")
            raise KeyboardInterrupt
    assert tree() == ["old", "old/marker"] and Path("old/marker").read_text() == "old"


@both_kinds
def test_a_second_command_is_refused_from_the_start(kind):
    Path("link").symlink_to("out")
    with claim("out", kind), ThreadPoolExecutor() as other:
        for name in ("out", "link", "out"):
            with pytest.raises(OutputError, match="Another command"):
                other.submit(save, name, kind).result()
    save("out", kind)


def test_the_holder_of_a_model_folder_may_save_to_it():
    with claim("out", MODEL):
        save("out")
        with pytest.raises(OutputError, match="Another command"), ThreadPoolExecutor() as other:
            other.submit(save, "out").result()
    assert tree() == ["out", "out/marker"]


@pytest.mark.parametrize("replaces", [("marker",), ()])
def test_a_killed_command_loses_and_blocks_nothing(replaces):
    kind = FolderKind("a model", "marker", replaces)
    save("out", kind, "old")
    code = (
        "import os; from textattack_pad.storage.outputs import *; os.replace = lambda *_: os._exit(9)\n"
        f"with claim('out', {kind!r}, overwrite=True) as output, output.draft() as draft: (draft / 'marker').touch()"
    )
    root = str(Path(__file__).parents[2])
    assert subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": root}).returncode == 9
    with claim("out", kind, overwrite=True):
        pass
    assert tree() == ["out", "out/marker"] and Path("out/marker").read_text() == "old"


@pytest.mark.parametrize(
    ("output", "source"),
    [
        ("work/base", "work/base"),
        ("work/base", "alias"),
        ("alias", "./work/../work/base/"),
        ("work", "work/base"),
        ("work/base/inner", "work/base"),
        ("work/base", DataSource("work/base/marker")),
        ("work/base", DataSource("work/base:test")),
        ("work/base", "work/hardened"),
        ("work/base", "adapter"),
        ("work/base", "linked"),
        ("linked", "linked/marker"),
    ],
)
@both_kinds
def test_no_input_is_replaced_or_entered(output, source, kind):
    for name in ("work/base", "work/hardened", "adapter"):
        save(name, content="old")
    Path("work/hardened/pad_config.json").write_text(json.dumps({"base": {"name": "base"}}))
    Path("adapter/adapter_config.json").write_text(json.dumps({"base_model_name_or_path": "work/base"}))
    Path("alias").symlink_to("work/base")
    Path("linked").mkdir()
    Path("linked/marker").symlink_to("../work/base/marker")
    before = tree()
    with pytest.raises(OutputError, match="needs as an input"):
        save(output, kind, inputs=[None, "org/name", print, source])
    assert tree() == before and Path("work/base/marker").read_text() == "old"
    save("work/base-2", kind, inputs=[source])


def test_only_our_own_result_is_replaced_and_only_on_request():
    save("out")
    with pytest.raises(OutputError, match="--overwrite"):
        save("out", overwrite=False)
    with pytest.raises(OutputError, match="such as notes"), claim("out", MODEL, overwrite=True) as out, out.draft():
        Path("out/notes").touch()
    for path, kind in (("out", MODEL), ("out/notes", MODEL), ("out/notes", REPORT), (".", REPORT)):
        with pytest.raises(OutputError, match="other work"):
            save(path, kind)
    assert tree() == ["out", "out/marker", "out/notes"]


def test_the_working_directory_is_never_replaced():
    with pytest.raises(OutputError, match="folder inside it"):
        save(".")


def test_an_extended_folder_keeps_all_but_what_is_obsolete():
    save("out", REPORT)
    for name in ("notes", "plot"):
        Path("out", name).touch()
    with claim("out", REPORT) as output, output.draft(obsolete=["plot", "page"]) as draft:
        (draft / "page").touch()
    assert tree() == ["out", "out/marker", "out/notes", "out/page"]


@pytest.mark.parametrize("umask", [0o022, 0o007, 0o077])
@both_kinds
def test_weights_get_the_umasks_mode(umask, kind):
    earlier = os.umask(umask)
    try:
        with claim("out", kind) as output, output.draft() as draft:
            save_file({"weight": numpy.zeros(1)}, draft / "plugins.safetensors")
    finally:
        os.umask(earlier)
    assert Path("out/plugins.safetensors").stat().st_mode & 0o777 == 0o666 & ~umask


def test_shareable_names_say_nothing_of_the_machine(tmp_path):
    Path("ann/base").mkdir(parents=True)
    local = [tmp_path / "ann/base", "ann/base", "./ann/base/", "~/gone/base", "../gone/base", DataSource("/x/base")]
    assert set(map(shareable_name, local)) == {"base"}
    for name in ("org/model", "gpt2", "nyu-mll/glue:sst2:validation", "sample:test"):
        assert shareable_name(name) == name
