import gzip
import io
import json
import os
import sys

import openpyxl
import pytest

from textattack_pad.data import DataSource, Examples, iter_texts, read_examples
from textattack_pad.errors import DataError

MODEL = ("NEGATIVE", "POSITIVE")
EXPECTED = Examples(["Good, really", "007", "=1+1"], [1, 0, 1], MODEL)
RECORDS = [{"text": text, "label": label} for text, label in zip(EXPECTED.texts, EXPECTED.labels, strict=True)]
ROWS = [list(record.values()) for record in RECORDS]
BODY = '"Good, really",1\n007,0\n=1+1,1\n'
CONTENTS = {
    "a.csv": "text,label\n" + BODY,
    "a.tsv": "text\tlabel\nGood, really\t1\n007\t0\n=1+1\t1\n",
    "a.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "a.json": json.dumps(RECORDS, indent=2),
}
NUMBERED = {"header": False, "text_columns": ("1",), "label_column": "2"}


@pytest.fixture
def workbook(tmp_path):
    def workbook(sheets, **options):
        book = openpyxl.Workbook()  # its first sheet stays empty
        for title, rows in sheets.items():
            page = book.create_sheet(title)
            for row in rows:
                page.append(row)
        book.save(tmp_path / "a.xlsx")
        return DataSource(str(tmp_path / "a.xlsx"), **options)

    return workbook


@pytest.mark.parametrize("name", CONTENTS)
def test_plain_and_gzipped_files_agree(write, name):
    assert read_examples(write(CONTENTS[name], name), MODEL) == EXPECTED
    assert read_examples(write(gzip.compress(CONTENTS[name].encode()), f"{name}.GZ"), MODEL) == EXPECTED


def test_a_cut_gzip_file_is_refused(write):
    with pytest.raises(DataError, match="that it is whole"):
        read_examples(write(gzip.compress(CONTENTS["a.csv"].encode())[:-6], "a.csv.gz"), MODEL)


@pytest.mark.parametrize("name", CONTENTS)
def test_standard_input_can_be_read_twice(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CONTENTS[name].encode())))
    assert read_examples("-", MODEL) == EXPECTED
    assert list(iter_texts("-")) == EXPECTED.texts


def test_standard_input_may_hold_one_text_per_line(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("good, really\n\ncafé\n".encode())))
    assert list(iter_texts("-")) == ["good, really", "", "café"]


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs a shell's process substitution")
def test_a_named_pipe_is_read():
    reading, writing = os.pipe()
    os.write(writing, CONTENTS["a.csv"].encode())
    os.close(writing)
    assert read_examples(f"/dev/fd/{reading}", MODEL) == EXPECTED
    os.close(reading)


def test_a_json_array_may_hold_bare_texts(write):
    assert list(iter_texts(write('["good", "", " bad"]', "a.json"))) == ["good", "", " bad"]


def test_a_number_in_json_keeps_its_spelling(write):
    assert list(iter_texts(write('{"text": 1.50}', "a.jsonl"))) == ["1.50"]


def test_columns_without_a_header_go_by_number(write):
    assert read_examples(write(BODY, **NUMBERED), MODEL) == EXPECTED
    assert read_examples(write(CONTENTS["a.tsv"].partition("\n")[2], "a.txt", **NUMBERED), MODEL) == EXPECTED
    assert list(iter_texts(write('text\n"a, b"\n', header=False))) == ["text", "a, b"]
    with pytest.raises(DataError, match="add --no-header"):
        read_examples(write(BODY), MODEL)


def test_without_a_header_another_separator_must_be_named(write):
    content = "good, really;1\nbad, sadly;0\n"
    with pytest.raises(DataError, match="--separator"):
        read_examples(write(content, **NUMBERED), MODEL)
    assert read_examples(write(content, separator=";", **NUMBERED), MODEL).texts == ["good, really", "bad, sadly"]
    assert read_examples(write("a\t1\n", separator="tab", **NUMBERED), MODEL).texts == ["a"]


def test_a_workbook_as_people_keep_it(workbook):
    rows = [["Reviews, May"], [], [None, "Text ", "Label"], *([None, *row] for row in ROWS), [], [None, None, None]]
    assert read_examples(workbook({"May": rows}), MODEL) == EXPECTED
    assert read_examples(workbook({"May": ROWS}, **NUMBERED), MODEL) == EXPECTED


def test_one_of_several_sheets_must_be_named(workbook):
    sheets = {"Notes": [["text"], ["ignore me"]], "Data": [["text", "label"], *ROWS]}
    with pytest.raises(DataError, match=r"'Notes', 'Data'.*--sheet"):
        read_examples(workbook(sheets), MODEL)
    assert read_examples(workbook(sheets, sheet="Data"), MODEL) == EXPECTED


def test_lists_of_labels_are_read_as_one_label_against_the_rest(write):
    classes = ("not insult", "insult")
    records = [{"text": "t", "labels": labels} for labels in (["toxic", "insult"], [], ["toxic"])]
    listed = write(json.dumps(records), "a.json")
    assert read_examples(listed, classes, rest=True).labels == [1, 0, 0]
    assert read_examples(write("text,toxic,insult\nt,1,1\nt,1,0\n"), classes, rest=True).labels == [1, 0]
    assert read_examples(write("text,labels\nt,toxic|insult\nt,none\n"), classes, rest=True).labels == [1, 0]
    with pytest.raises(DataError, match=r"the label is a list.*--catch"):
        read_examples(listed)
