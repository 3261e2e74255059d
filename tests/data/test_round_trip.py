"""Whatever the csv module or pandas writes is read back exactly, or refused."""

import csv

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_pad.data import DataSource, iter_texts, read_examples
from textattack_pad.errors import DataError

MODEL = ("NEGATIVE", "POSITIVE")
PIECES = ["a", "text", "label", "review", "NA", "1", "```", "=", "\\", "é", "\xa0", "\x85", "\0", *' ,;|\t""\n\r']
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.text(max_size=3), min_size=1)
COLUMNS = st.sampled_from([("text",), ("text", "label"), ("label", "text"), ("id", "text", "label")])
SUFFIXES = {",": "csv", ";": "csv", "|": "txt", "\t": "tsv"}
often = settings(max_examples=200)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


def table(texts, columns):
    cells = {"id": range(len(texts)), "text": texts, "label": [row % 2 for row in range(len(texts))]}
    return {column: list(cells[column]) for column in columns}


def write_csv(path, written, header=True, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([list(written)] * header + list(zip(*written.values(), strict=True)))


def assert_exact_or_refused(source, written):
    try:
        assert list(iter_texts(source)) == written["text"]
        assert "label" not in written or read_examples(source, MODEL).labels == written["label"]
    except DataError:
        return


@often
@given(TEXTS, COLUMNS, st.sampled_from(",;|\t"), st.sampled_from(["\r\n", "\n"]), st.integers(0, csv.QUOTE_NONNUMERIC))
def test_the_csv_module(folder, texts, columns, separator, ending, quoting):
    path, written = folder / f"a.{SUFFIXES[separator]}", table(texts, columns)
    write_csv(path, written, delimiter=separator, lineterminator=ending, quoting=quoting)
    assert_exact_or_refused(path, written)


@often
@given(TEXTS.filter(lambda texts: texts[0][:1] != "\ufeff"), COLUMNS, st.sampled_from(",\t"))
def test_the_csv_module_without_a_header(folder, texts, columns, separator):
    path, written = folder / f"a.{SUFFIXES[separator]}", table(texts, columns)
    write_csv(path, written, header=False, delimiter=separator)
    numbers = {column: str(number) for number, column in enumerate(columns, 1)}
    source = DataSource(str(path), header=False, text_columns=(numbers["text"],), label_column=numbers.get("label"))
    assert_exact_or_refused(source, written)


@often
@given(TEXTS, COLUMNS, st.sampled_from(["csv", "csv.gz", "tsv", "json", "jsonl", "parquet"]), st.booleans())
def test_pandas(folder, texts, columns, suffix, index):
    path, frame = folder / f"a.{suffix}", pandas.DataFrame(written := table(texts, columns))
    if suffix == "parquet":
        frame.to_parquet(path, index=index)
    elif "json" in suffix:
        frame.to_json(path, orient="records", lines=suffix == "jsonl")
    else:
        frame.to_csv(path, sep="\t" if suffix == "tsv" else ",", index=index)
    assert_exact_or_refused(path, written)


@often
@given(TEXTS, st.sampled_from(",;\t"), st.booleans())
def test_a_usual_table_is_refused_only_for_doubtful_quotes(folder, texts, separator, label_first):
    path, written = folder / "a.csv", table(texts, ("label", "text") if label_first else ("text", "label"))
    write_csv(path, written, delimiter=separator)
    assert list(iter_texts(DataSource(str(path), quoted=True if separator == "\t" else None))) == texts


@given(st.lists(st.text(' a1=,"\n\té', min_size=1), min_size=1), COLUMNS)
def test_a_workbook_from_pandas(folder, texts, columns):
    pandas.DataFrame(table(texts, columns)).to_excel(folder / "a.xlsx", index=False)
    assert list(iter_texts(folder / "a.xlsx")) == texts
