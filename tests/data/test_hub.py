import datasets
import pytest

from textattack_pad.data import DataSource, iter_texts, read_examples
from textattack_pad.errors import DataError

MODEL = ("CONTRADICTION", "ENTAILMENT", "NEUTRAL")


def nli_split(name, labels):
    features = datasets.Features(
        premise=datasets.Value("string"),
        hypothesis=datasets.Value("string"),
        label=datasets.ClassLabel(names=["entailment", "neutral", "contradiction"]),
    )
    texts = [name] * len(labels)
    return datasets.Dataset.from_dict({"premise": texts, "hypothesis": texts, "label": labels}, features)


@pytest.fixture
def requests(monkeypatch):
    """Stands in for the Hub, and records what is asked of it."""
    asked = []

    def load_dataset(name, subset):
        asked.append((name, subset))
        if name == "nobody/nothing":
            raise ConnectionError("Couldn't reach it")
        labels = {"train": [0, 1, 2, -1], "validation": [2], "test": [-1, -1]}
        return {split: nli_split(split, values) for split, values in labels.items()}

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    return asked


@pytest.mark.parametrize(
    ("source", "subset", "split"),
    [
        ("org/set", None, "train"),
        ("org/set:validation", None, "validation"),
        ("org/set:mnli", "mnli", "train"),
        ("org/set^mnli^test", "mnli", "test"),
        (DataSource("org/set", subset="mnli", split="test"), "mnli", "test"),
        (DataSource("org/set:validation", split="train"), None, "validation"),
    ],
)
def test_names_give_the_subset_and_split(requests, source, subset, split):
    assert next(iter_texts(source, default_split="train")) == (split, split)
    assert requests == [("org/set", subset)]


def test_class_labels_are_mapped_by_name(requests):
    examples = read_examples("org/set", MODEL)
    assert (examples.labels, examples.dropped) == ([1, 2, 0], 1)
    assert read_examples("org/set", ("LABEL_0", "LABEL_1", "LABEL_2")).labels == [0, 1, 2]
    assert read_examples("org/set").label_names == ("entailment", "neutral", "contradiction")


def test_a_test_split_with_hidden_labels_is_passed_over(requests):
    assert read_examples("org/set", MODEL, default_split="test").texts == [("validation", "validation")]


@pytest.mark.parametrize(
    ("source", "model", "message"),
    [
        ("nobody/nothing", MODEL, "didn't load as a Hub data set"),
        ("org/set:mnli:extra", MODEL, "train, validation, test"),
        ("org/set:test", MODEL, "labelled --split"),
        ("org/set", ("negative", "neutral", "positive"), "the label 'entailment'"),
    ],
)
def test_faults_name_the_cause(requests, source, model, message):
    with pytest.raises(DataError, match=message):
        read_examples(source, model)


def test_a_parquet_export_keeps_its_label_names(tmp_path):
    nli_split("a", [0, 1, 2]).to_parquet(tmp_path / "nli.parquet")
    assert read_examples(tmp_path / "nli.parquet", MODEL).labels == [1, 2, 0]


def test_a_local_folder_loads_through_the_real_library(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    nli_split("a", [0, 1]).to_parquet(tmp_path / "set" / "train.parquet")
    nli_split("b", [2]).to_parquet(tmp_path / "set" / "test.parquet")
    assert read_examples(f"{tmp_path / 'set'}:test", MODEL).labels == [0]


def test_a_saved_folder_gives_its_rows(tmp_path):
    splits = datasets.DatasetDict(train=nli_split("a", [0, 1]), test=nli_split("b", [2]))
    splits.save_to_disk(tmp_path / "all")
    splits["train"].with_format("torch").save_to_disk(tmp_path / "one")
    assert read_examples(tmp_path / "one", MODEL, default_split="test").labels == [1, 2]
    assert read_examples(tmp_path / "all", MODEL).labels == [1, 2]
    assert list(iter_texts(f"{tmp_path / 'all'}:test")) == [("b", "b")]


@pytest.mark.parametrize("label", [datasets.ClassLabel(names=["joy", "anger"]), datasets.Value("int64")])
def test_lists_of_labels_dont_keep_texts_from_being_read(monkeypatch, label):
    features = datasets.Features(text=datasets.Value("string"), labels=datasets.Sequence(label))
    split = datasets.Dataset.from_dict({"text": ["a", "b"], "labels": [[0, 1], []]}, features)
    monkeypatch.setattr(datasets, "load_dataset", lambda *_: {"train": split, "test": split})
    assert list(iter_texts("org/emotions")) == ["a", "b"]
    if isinstance(label, datasets.ClassLabel):
        assert read_examples("org/emotions", ("not anger", "anger"), rest=True).labels == [1, 0]


def test_a_folder_of_csv_files_keeps_texts_that_look_like_gaps(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "test.csv").write_text("text,label\nNA,0\nnull,1\n")
    assert list(iter_texts(tmp_path / "set")) == ["NA", "null"]
