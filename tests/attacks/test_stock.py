"""The files that the stock `textattack` command loads."""

import runpy
from pathlib import Path

import pytest

from tests.attacks.victims import KeywordModel
from textattack_pad import stock
from textattack_pad.cli.recipes import FILES
from textattack_pad.host import textattack

RECIPES = Path(__file__).parents[2] / "recipes"


@pytest.fixture
def variables(monkeypatch, tmp_path, tiny_base):
    def give(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"TEXTATTACK_PAD_{name}", str(value))

    (tmp_path / "rows").write_text("positive|a good film\nnegative|a dull plot\npositive|a fine cast\n")
    give(MODEL=tiny_base, DATASET=tmp_path / "rows", FORMAT="csv", SEPARATOR="|", HEADER="no")
    give(TEXT_COLUMNS="2", LABEL_COLUMN="1")
    return give


def from_file(name, variable):
    return runpy.run_path(str(RECIPES / f"{name}.py"))[variable]


def test_the_files_in_the_repository_are_the_ones_that_the_command_writes():
    assert {file.name: file.read_text() for file in RECIPES.glob("*.py")} == FILES


def test_the_readers_options_and_the_threshold_are_passed_on(variables):
    assert [label for _, label in from_file("dataset", "dataset")] == [1, 0, 1]
    for threshold, label in (("positive=1e-9", 1), ("positive=0.999999999", 0)):
        variables(THRESHOLD=threshold)
        assert from_file("model", "model")(["a good film"]).argmax() == label


def test_with_a_label_to_catch_its_rows_are_attacked_and_the_others_are_filler(variables, capsys):
    variables(CATCH="positive")
    assert [label for _, label in from_file("dataset", "dataset")] == [1, 1]
    assert "recall" in capsys.readouterr().err
    assert from_file("padding", "attack")(stock.model()).harmless == ["a dull plot"]
    variables(ROWS="all")
    assert len(from_file("dataset", "dataset")) == 3


def test_the_attacks_options_are_passed_on(variables, tmp_path):
    (tmp_path / "list.json").write_text('{"wonderful": ["swell"]}')
    variables(SYNONYMS=tmp_path / "list.json", MIN_SIMILARITY=-1, MAX_WORDS=0.5)
    assert from_file("textfooler", "attack")(KeywordModel()).attack("Wonderful day", 1).perturbed_text() == "Swell day"


@pytest.mark.parametrize(("name", "value"), [("HEADER", "perhaps"), ("ROWS", "some"), ("CATCH", "spam")])
def test_a_bad_variable_gets_one_clear_error(variables, name, value):
    variables(**{name: value})
    with pytest.raises(SystemExit, match=f"Error: .*{value}"):
        from_file("dataset", "dataset")


def test_the_commands_random_seed_is_used(variables):
    def asked(seed):
        victim, rows = KeywordModel(needed=0), textattack.datasets.Dataset([("a wonderful old house", 1)])
        arguments = textattack.AttackArgs(num_examples=1, random_seed=seed, disable_stdout=True, silent=True)
        textattack.Attacker(from_file("deepwordbug", "attack")(victim), rows, arguments).attack_dataset()
        return victim.seen

    variables(MIN_SIMILARITY=-1)
    assert asked(1) == asked(1) != asked(2)
