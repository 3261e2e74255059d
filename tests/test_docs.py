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
from tests.tiny import TEXTS
from textattack_pad import load
from textattack_pad.cli import main
from textattack_pad.registry import ATTACKS, DEFENSES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"```(python|sh)\n(.*?)```", re.DOTALL)
LARGE_LANGUAGE_MODEL = re.compile(r"google-bert/bert-base-uncased|FacebookAI/roberta-base")


@pytest.fixture(scope="module")
def spam_filter(trained_base, tmp_path_factory):
    """`trained_base`, with its negative class called spam."""
    folder = shutil.copytree(trained_base, tmp_path_factory.mktemp("filter") / "filter")
    config = json.loads((folder / "config.json").read_text())
    config |= {"id2label": {0: "spam", 1: "ham"}, "label2id": {"spam": 0, "ham": 1}}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture
def users_folder(tmp_path, monkeypatch, trained_base, trained_plus, spam_filter, reviews, helpers):
    """The files that the examples speak of. Returns the options that keep each command small."""
    monkeypatch.chdir(tmp_path)
    for folder, name in ((trained_base, "my-classifier"), (trained_plus, "my-model"), (spam_filter, "my-filter")):
        shutil.copytree(folder, name)
    rows = [f"{row['text']},{row['label']}\n" for row in map(json.loads, reviews.read_text().splitlines())]
    messages = [row.replace("negative", "spam").replace("positive", "ham") for row in rows]
    files = {"reviews": rows, "held-out": rows[:3], "messages": messages, "more-messages": messages}
    files["new-messages"] = messages[:30]
    for name, lines in files.items():
        Path(f"{name}.csv").write_text("text,label\n" + "".join(lines))
    save_tiny_lm(tmp_path / "tiny-lm")
    known = [(registry, set(registry)) for registry in (ATTACKS, DEFENSES)]
    yield {"evaluate": [f"--{name.replace('_', '-')}={folder}" for name, folder in helpers.items()]}
    for registry, names in known:
        for added in registry.keys() - names:
            del registry[added]


def check_result(command, arguments, printed):
    """What a command left behind agrees with what it printed."""
    output = Path(arguments[arguments.index("--output") + 1]) if "--output" in arguments else None
    if command == "train":
        record = load(output).model.training_record
        assert record["accuracy"] > 0.9 and f"{record['accuracy']:.1%}" in printed
    elif command == "evaluate":
        results = json.loads((output / "summary.json").read_text())["results"]
        assert not any(view["errors"] for result in results for view in result["views"].values())
        assert all(result["attack"] in printed for result in results)
        assert any(result["success_rate"] for result in results) and "Rob" in (output / "report.html").read_text()
    elif command == "export":
        assert load(output).predict(TEXTS) == load(arguments[0]).predict(TEXTS)
    elif command == "predict" and "--json" in arguments:
        assert all(sum(json.loads(line)["probabilities"]) == pytest.approx(1) for line in printed.splitlines())
    elif command == "predict":
        classifier = load(arguments[0])
        assert printed.split("\t")[0] == classifier.label_names[classifier.predict([arguments[1]])[0]]
    elif output:
        assert output.exists()


def run_line(line, small, monkeypatch):
    program, *arguments = shlex.split(line, comments=True) or [""]
    if program == "export":
        monkeypatch.setenv(*arguments[0].split("="))
    elif program == "textattack":
        assert b"Accuracy under attack" in subprocess.check_output([sys.executable, "-m", "textattack", *arguments])
    elif program == "textattack-pad":
        if arguments[0] == "likelihood":
            arguments += ["--model=tiny-lm"] + ["--num-examples=50"] * (arguments[-1] == "layers")
        result = CliRunner().invoke(main, arguments + small.get(arguments[0], []), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        check_result(arguments[0], arguments[1:], result.stdout)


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
