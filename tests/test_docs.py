"""The manual's examples run, on tiny models, and its links lead somewhere."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.analysis.tiny_lm import save_tiny_lm
from textattack_pad.cli import main
from textattack_pad.registry import DEFENSES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"```(python|sh)\n(.*?)```", re.DOTALL)
LARGE_LANGUAGE_MODEL = re.compile(r"google-bert/bert-base-uncased|FacebookAI/roberta-base")


@pytest.fixture
def users_folder(tmp_path, monkeypatch, trained_base, trained_pad, reviews, helpers):
    """The files that the examples speak of. Returns the options that keep each command small."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained_base, "my-classifier")
    shutil.copytree(trained_pad, "my-model")
    rows = [f"{row['text']},{row['label']}\n" for row in map(json.loads, reviews.read_text().splitlines())]
    Path("reviews.csv").write_text("text,label\n" + "".join(rows))
    Path("held-out.csv").write_text("text,label\n" + "".join(rows[:6]))
    save_tiny_lm(tmp_path / "tiny-lm")
    known = set(DEFENSES)
    yield {"evaluate": [f"--{name.replace('_', '-')}={folder}" for name, folder in helpers.items()]}
    for added in DEFENSES.keys() - known:
        del DEFENSES[added]


def run_line(line, small, monkeypatch):
    program, *arguments = shlex.split(line, comments=True) or [""]
    if program == "export":
        monkeypatch.setenv(*arguments[0].split("="))
    elif program == "textattack":
        subprocess.run([sys.executable, "-m", "textattack", *arguments], check=True)
    elif program == "textattack-pad":
        if arguments[0] == "likelihood":
            arguments += ["--model=tiny-lm"] + ["--num-examples=50"] * (arguments[-1] == "layers")
        result = CliRunner().invoke(main, arguments + small.get(arguments[0], []), catch_exceptions=False)
        assert result.exit_code == 0, result.output


@pytest.mark.real
@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_examples_run(page, users_folder, monkeypatch):
    for language, code in BLOCK.findall(LARGE_LANGUAGE_MODEL.sub("tiny-lm", page.read_text())):
        if language == "python":
            exec(code, {"__name__": "example"})
        else:
            for line in code.replace("\\\n", "").splitlines():
                run_line(line, users_folder, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
