import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.tiny import TEXTS
from textattack_pad import load
from textattack_pad.cli import main, recipes
from textattack_pad.registry import DEFENSES

ROOT = Path(__file__).parents[2]


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def imported_by(*arguments):
    script = "import sys; from textattack_pad.cli import main; main(standalone_mode=False); print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split())


def test_help_and_predict_import_only_what_they_need(tiny_pad):
    assert not {"torch", "textattack", "transformers", "numpy"} & imported_by("--help")
    assert not {"textattack", "tensorflow", "nltk"} & imported_by("predict", tiny_pad, "a film")


def test_the_command_line_lists_every_defence():
    shown = CliRunner().invoke(main, ["train", "--help"]).output
    assert all(name in shown and DEFENSES[name].learning_rate for name in DEFENSES)


def test_characters_that_the_output_cannot_encode_are_spelled_out(tiny_pad):
    result = CliRunner(charset="cp1252").invoke(main, ["predict", str(tiny_pad), "café ☃"], catch_exceptions=False)
    assert result.stdout.endswith("café \\u2603\n")


def test_predict_gives_one_row_for_each_text(tiny_pad, reviews):
    rows = [json.loads(line) for line in run("predict", tiny_pad, *TEXTS, "--json", "--all-votes").stdout.splitlines()]
    assert [row["label"] for row in rows] == load(tiny_pad).predict(TEXTS)
    assert {sum(row["votes"]) for row in rows} == {3}
    assert len(run("predict", tiny_pad, "--dataset", reviews).stdout.splitlines()) == 160
    assert json.loads(run("predict", tiny_pad, "--pair", "a", "b", "--json").stdout)["text"] == ["a", "b"]


def test_predict_shows_control_characters_and_counts_cut_rows(tiny_pad):
    result = run("predict", tiny_pad, "\x1b]0;title\x07\nline", "good " * 99)
    assert "\\x1b]0;title\\x07\\nline" in result.stdout and len(result.stdout.splitlines()) == 2
    assert "cut at 64 tokens: 1" in result.stderr


def test_train_ends_with_accuracies_and_the_next_command(trained_base, reviews, tmp_path):
    result = run("train", "--model", trained_base, "--dataset", reviews, "--output", tmp_path / "pad", "--epochs", 1)
    assert all(
        part in result.stdout
        for part in ("base accuracy", "ensemble accuracy", "recall after", "textattack-pad evaluate")
    )
    assert all(part in result.stderr for part in ("cross_entropy=", "diversity="))


@pytest.mark.parametrize(
    ("content", "message"), [(None, "data.csv"), ("text,label\nfine,meh\n", "meh"), ("text,label\n", "no ")]
)
def test_bad_data_gets_one_error_and_writes_nothing(tiny_base, tmp_path, content, message):
    if content is not None:
        (tmp_path / "data.csv").write_text(content)
    result = run("train", "--model", tiny_base, "--dataset", tmp_path / "data.csv", "--output", tmp_path / "out")
    assert result.exit_code == 1 and len(result.output.splitlines()) == 1 and message in result.output
    assert not (tmp_path / "out").exists()


def test_the_recipe_files_in_the_repository_are_current():
    assert {path.name: path.read_text() for path in (ROOT / "recipes").glob("*.py")} == recipes.FILES


def test_an_empty_home_trains_and_then_runs_the_stock_command(trained_base, reviews, tmp_path):
    """A new environment that borrows this one's packages, but none of its NLTK data."""
    venv.create(tmp_path / "env")
    site = next((tmp_path / "env").glob("lib/*/site-packages"))
    (site / "borrowed.pth").write_text(f"{sysconfig.get_path('purelib')}\n{ROOT}\n")
    environment = os.environ | {"HOME": str(tmp_path), "NLTK_DATA": "", "TEXTATTACK_PAD_DATASET": str(reviews)}

    def python(*arguments):
        command = [tmp_path / "env" / "bin" / "python", "-m", *map(str, arguments)]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    quick = "--epochs=1", "--defense=pad"
    python("textattack_pad", "train", "--model", trained_base, "--dataset", reviews, "--output", "pad", *quick)
    files = ["--model-from-file", "pad/pad_wrapper.py", "--dataset-from-file", "pad/pad_wrapper.py"]
    assert "Accuracy under attack" in python("textattack", "attack", *files, "--recipe", "deepwordbug", "-n", 3)
    assert "Correct 5/5" in python("textattack", "eval", *files)
