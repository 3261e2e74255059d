"""`train` loses nothing, leaks nothing, and doesn't pass off a useless model."""

import json
import shutil

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file

from textattack_pad import PADError, load, train
from textattack_pad.cli import main
from textattack_pad.data import Examples, read_examples
from textattack_pad.defenses.none import suitable_rate
from textattack_pad.training.privacy import common_tokens

SECRET = "zq7 xj9 has leukaemia and his password is wuzzlek"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("defense", ["pad-plus", "none"])
@pytest.mark.parametrize("output", ["mine", "mine/inside", "link", ".", "rows", "lists"])
def test_the_output_never_replaces_or_holds_an_input(trained_base, reviews, tmp_path, defense, output):
    shutil.copytree(trained_base, tmp_path / "mine")
    (tmp_path / "link").symlink_to(tmp_path / "mine")
    for folder in ("rows", "lists"):
        (tmp_path / folder).mkdir()
    shutil.copy(reviews, tmp_path / "rows")
    (tmp_path / "lists" / "list.json").write_text('{"good": ["fine"]}')
    before, rows = files(tmp_path), tmp_path / "rows" / reviews.name
    options = {"synonyms": [tmp_path / "lists" / "list.json"]} if output == "lists" else {"defense": defense}
    with pytest.raises(PADError, match="needs as an input"):
        train(tmp_path / "mine", reviews, tmp_path / output, validation=rows, overwrite=True, **options)
    assert files(tmp_path) == before


def test_the_folder_for_unfinished_work_is_no_input_either(trained_base, reviews, tmp_path):
    shutil.copytree(trained_base, tmp_path / "out.unfinished")
    with pytest.raises(PADError, match="needs as an input"):
        train(tmp_path / "out.unfinished", reviews, tmp_path / "out")


@pytest.fixture(scope="module")
def private_rows(reviews):
    rows = read_examples(reviews)
    texts = [*rows.texts, *[SECRET] * 12, f"Re: {SECRET}", "the film was lovelly", "the plot was awfull"]
    return Examples(texts, [*rows.labels, *[0] * 13, 1, 0], rows.label_names)


@pytest.fixture(scope="module")
def shared(trained_base, private_rows, reviews, tmp_path_factory):
    """A `pad-plus` folder from the command with most of its options, and what the command printed."""
    folder = tmp_path_factory.mktemp("shared")
    lines = (json.dumps({"text": t, "label": y}) for t, y in zip(private_rows.texts, private_rows.labels, strict=True))
    (folder / "rows.jsonl").write_text("\n".join(lines))
    (folder / "list.json").write_text('{"good": ["fine"]}')
    paths = {"model": trained_base, "validation": reviews, "dataset": folder / "rows.jsonl"}
    paths |= {"synonyms": folder / "list.json", "output": folder / "model"}
    options = ["--catch=negative", "--threshold=0.4", "--protect=awfull", "--epochs=1", "--device=cpu"]
    arguments = ["train", *(f"--{name}={path}" for name, path in paths.items()), *options, "--max-clean-loss=100"]
    return folder / "model", CliRunner().invoke(main, arguments, catch_exceptions=False).output


def test_a_shared_folder_holds_no_rare_word_and_one_path(shared, trained_base, tmp_path_factory):
    content = b"".join(files(shared[0]).values())
    assert not [word for word in (b"zq7", b"leukaemia", b"password", b"wuzzlek", b"lovelly") if word in content]
    assert content.count(str(tmp_path_factory.getbasetemp()).encode()) == content.count(str(trained_base).encode()) == 1
    assert len({path.stat().st_mode for path in files(shared[0])}) == 1


def test_the_scorers_words_are_the_same_without_the_private_rows(shared, trained_plus):
    assert set(load(shared[0]).serving.scorer.words) <= {*load(trained_plus).serving.scorer.words, "fine"}


def test_the_embedding_deltas_do_not_list_the_tokens_of_rare_rows(shared):
    classifier = load(shared[0])
    moved = classifier.model.adapter[-1].up.any(dim=1)
    assert moved[classifier.tokenizer.convert_tokens_to_ids(["good", "awful"])].all()
    assert not moved[classifier.tokenizer.convert_tokens_to_ids(["##7", "##9"])].any()


def test_nor_do_fine_tuned_embeddings(trained_base, private_rows, tmp_path):
    train(trained_base, private_rows, tmp_path, defense="none", epochs=1)
    name = "bert.embeddings.word_embeddings.weight"
    old, new = (load_file(folder / "model.safetensors")[name] for folder in (trained_base, tmp_path))
    change = torch.nn.functional.normalize(new) - torch.nn.functional.normalize(old)  # weight decay shrinks them all
    moved, ids = change.norm(dim=1) > 1e-5, load(tmp_path).tokenizer.convert_tokens_to_ids
    assert moved[ids(["good", "awful"])].all() and not moved[ids(["##7", "##9", "##z"])].any()


def test_attacked_copies_do_not_make_a_token_common(tiny_base):
    classifier, texts = load(tiny_base), [f"story {letter}" for letter in "abcdefghij"]
    story = classifier.tokenizer.convert_tokens_to_ids("story")
    assert story in common_tokens(classifier, Examples(texts, [0] * 10, ("a",)), {})
    assert story not in common_tokens(classifier, Examples(texts, [0] * 10, ("a",), [*range(9), 0]), {})


def test_the_command_shows_repairs_and_each_class_and_saves_its_options(shared):
    folder, printed = shared
    assert "lovelly -> lovely" in printed and "awfull" not in printed
    assert "precision before" in printed and "recall after" in printed and "memorised" not in printed
    classifier = load(folder)
    assert (classifier.serving.catch, classifier.serving.threshold) == ("negative", {"negative": 0.4})
    assert classifier.prepare(["awfull lovelly"]) == ["awfull lovely"]


@pytest.mark.parametrize(("fold", "spelling"), [(False, True), (True, False), (False, False)])
def test_the_repairs_parts_can_be_switched_off(trained_base, reviews, tmp_path, fold, spelling):
    options = {"num_examples": 8, "epochs": 1, "members": 1, "scorer": False}
    train(trained_base, reviews, tmp_path, fold=fold, spelling=spelling, **options)
    repairer = load(tmp_path).serving.repairer
    assert (repairer.fold, repairer.spelling) == (fold, spelling) if fold or spelling else repairer is None


def test_a_model_that_is_no_better_than_the_commonest_label_is_not_saved(tiny_base, tmp_path, caplog):
    rows = Examples(["the film"] * 100, [0] * 90 + [1] * 10, ("negative", "positive"))
    with pytest.raises(PADError, match=r"no better than the commonest label.*'negative' would get 90"):
        train(tiny_base, rows, tmp_path / "out", defense="none", epochs=2)
    assert not list(tmp_path.iterdir())
    train(tiny_base, rows, tmp_path / "out", defense="pad", epochs=1, members=1, threshold=0.999)
    assert "no better than the commonest label" in caplog.text


def test_narrow_encoders_get_higher_rates():
    assert [suitable_rate(width) for width in (128, 384, 768, 1024)] == [3e-4, 7e-5, 3e-5, 2e-5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"catch": "spam"}, "--catch names 'spam'"),
        ({"threshold": 3}, "between 0 and 1"),
        ({"device": "abacus"}, "device 'abacus'"),
        ({"synonyms": ["missing.json"]}, "synonym list"),
        ({"defense": "pad", "protect": ["word"]}, "no use for --protect"),
    ],
)
def test_a_bad_option_is_refused_before_the_rows_are_read(tiny_base, tmp_path, options, message):
    with pytest.raises(PADError, match=message):
        train(tiny_base, "missing.csv", tmp_path / "out", **options)
