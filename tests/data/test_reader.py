import json
import subprocess
import sys
from collections import Counter

import click
import pyarrow
import pyarrow.parquet
import pytest
from click.testing import CliRunner

from textattack_pad.cli.options import data_options
from textattack_pad.data import MAX_TEXT_CHARACTERS, DataSource, Examples, iter_texts, read_examples
from textattack_pad.errors import DataError, PADError

MODEL = ("NEGATIVE", "POSITIVE")
NAMELESS = ("LABEL_0", "LABEL_1")
NLI = ("contradiction", "entailment", "neutral")
EXPECTED = Examples(["Good, really", "NA", "null"], [1, 0, 1], MODEL)


@pytest.mark.parametrize(
    "content",
    [
        'text,label\n"Good, really",1\nNA,0\nnull,1\n',
        '\ufefftext,label\r\n"Good, really",1\r\nNA,0\r\nnull,1',
        'text,label\r"Good, really",1\rNA,0\rnull,1\r',
        'text,label\r\r\n"Good, really",1\r\r\nNA,0\r\r\nnull,1\r\r\n',
        "Text;Label\nGood, really;1,0\nNA;0,0\nnull;1,0\n",
        "sep=|\nlabel|review text\nPos|Good, really\nNEG|NA\npositive|null\n",
        "id\tsentence\tlabel\n7\tGood, really\tTRUE\n8\tNA\tFALSE\n9\tnull\tTRUE\n",
        'Reviews, May\n,,\n Text , Label ,\n\n"Good, really", 1 ,\n,,\nNA,0.0\nnull,1e+00,\n\n',
        'text,label\n"Good, really",1\ntext,label\nNA,0\nnull,LABEL_1\n',
        '```csv\ntext,label\n"Good, really",1\nNA,0\nnull,1\n```\n',
    ],
)
def test_tables_as_people_save_them(write, content):
    assert read_examples(write(content), MODEL) == EXPECTED


def test_json_lines_and_parquet_agree(write, tmp_path):
    records = [{"text": text, "label": label} for text, label in zip(EXPECTED.texts, EXPECTED.labels, strict=True)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "data.parquet")
    assert read_examples(write("\n\n".join(map(json.dumps, records)), "data.JSONL"), MODEL) == EXPECTED
    assert read_examples(tmp_path / "data.parquet", MODEL) == EXPECTED


def test_quotes_in_a_tsv_file_may_be_plain_text(write):
    assert list(iter_texts(write('text\tlabel\n"Heat" is good\t1\n"oh no\t0\n', "a.tsv"))) == [
        '"Heat" is good',
        '"oh no',
    ]


def test_a_single_column_keeps_its_commas(write):
    assert list(iter_texts(write('text\ngood, really; yes\n"two\nlines"\n'))) == ["good, really; yes", "two\nlines"]


def test_pairs_and_named_columns(write):
    assert list(iter_texts(write("hypothesis,premise\nh,p\n"))) == [("p", "h")]
    source = write("A title\nq,a,stars\nx,y,1\n", text_columns=("A", "q"), label_column="Stars")
    assert read_examples(source, MODEL) == Examples([("y", "x")], [1], MODEL)


def test_another_encoding_is_read_when_named(write):
    location = write("text\ncafé\n", encoding="utf-16").location
    assert list(iter_texts(DataSource(location, encoding="utf-16"))) == ["café"]


def test_half_a_surrogate_pair_is_replaced(write):
    assert list(iter_texts(write('{"text": "a\\ud83d"}', "a.jsonl"))) == ["a\ufffd"]


def test_unlabelled_rows_are_counted_but_still_streamed(labelled):
    source = labelled([-1, 0, "", 1])
    examples = read_examples(source, MODEL)
    assert (examples.rows, examples.dropped, len(list(iter_texts(source)))) == ([1, 3], 2, 4)


def test_texts_stream_before_a_later_bad_row(write):
    texts = iter_texts(write("text,label\ngood,1\na,b,c\n"))
    assert next(texts) == "good"
    with pytest.raises(DataError, match="line 3"):
        next(texts)


@pytest.mark.parametrize(
    ("labels", "names", "model", "classes"),
    [
        (["Entailment", "neutral", "CONTRADICTION"], (), NLI, [1, 2, 0]),
        ([0, 1, 2], ("entailment", "neutral", "contradiction"), NLI, [1, 2, 0]),
        ([1, 2], ("negative", "positive"), MODEL, [0, 1]),
        ([0, 1], ("pos", "neg"), MODEL, [1, 0]),
        ([1, -1], ("negative", "positive"), MODEL, [1, 0]),
        (["good", "bad"], ("bad", "good"), MODEL, [1, 0]),
        (["spam", "ham"], ("ham", "spam"), NAMELESS, [1, 0]),
        ([5, 1, 4], ("1=negative", "4=positive", "5=positive"), MODEL, [1, 0, 1]),
        (["yes", "no"], ("yes=1", "no=0"), NAMELESS, [1, 0]),
        ([3, 1], (), ("1", "2", "3"), [2, 0]),
    ],
)
def test_labels_reach_the_models_order(labelled, labels, names, model, classes):
    assert read_examples(labelled(labels, *names), model).labels == classes


@pytest.mark.parametrize(
    ("labels", "classes", "names"),
    [([1, 0], [1, 0], NAMELESS), (["Spam", "ham"], [1, 0], ("ham", "spam")), ([10, 2], [1, 0], ("2", "10"))],
)
def test_a_new_head_takes_its_classes_from_the_data(labelled, labels, classes, names):
    examples = read_examples(labelled(labels))
    assert (examples.labels, examples.label_names) == (classes, names)
    assert read_examples(labelled(labels), names) == examples


@pytest.mark.parametrize(
    ("labels", "model", "message"),
    [
        ([1, 2], MODEL, "line 3: the label 2 .*--label-names"),
        ([1, -1], MODEL, "line 3: the label -1 could be a class"),
        (["positive", "meh"], MODEL, "line 3: the label 'meh'"),
        (["negative", "positive"], NAMELESS, "--label-names"),
        ([-1, -1], MODEL, "None of the 2 rows"),
        ([0.5, 1.5], None, "can't be a class"),
        ([1, 1], None, "two or more classes"),
    ],
)
def test_doubtful_labels_are_refused(labelled, labels, model, message):
    with pytest.raises(DataError, match=message):
        read_examples(labelled(labels), model)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n", "no data rows"),
        ("a.csv", "text,label\n,1\n", "Every text .* is empty"),
        ("a.csv", "text,review,label\na,b,1\n", "more than one possible text column.*--text-column"),
        ("a.csv", "text,text,label\na,b,1\n", "more than one possible text column"),
        ("a.csv", "good film,1\nbad film,0\n", "no usual text column"),
        ("a.csv", "text,stars\na,1\n", "--label-column"),
        ("a.csv", 'text,label\n"a\nb",1\nc,d,0\n', "line 4: 3 cells"),
        ("a.csv", 'text,label\n"a,1\nb,0\n', "line 2: a quoted cell"),
        ("a.csv", "text,label\ncafé,1\n".encode("cp1252"), "--encoding"),
        ("a.csv", "text,label\na,1\n".encode("utf-16-le"), "--encoding"),
        ("a.csv", f"text,label\n{'a' * 2 * MAX_TEXT_CHARACTERS},1\n", "line 2: .*limit is 100,000"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": \n', "line 2: not a JSON object"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"label": 1}\n', "line 2: there is no 'text'"),
        ("a.jsonl", '{"text": ["a"], "label": 1}\n', "holds a list"),
        ("a.parquet", "text,label\n", "not a readable Parquet file"),
        ("a.xlsx", "PK", "not a readable .xlsx workbook"),
        ("a.xls", "PK", "Save it as one of"),
        ("a.csv.gz", "text,label\n", "Can't read .*gzip"),
        ("a.json", '[{"text": "a", "label": 1}', "not a JSON array"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_bad_files_name_the_cause(write, name, content, message):
    with pytest.raises(DataError, match=message):
        read_examples(write(content, name), MODEL)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.csv", "There is no file"),
        ("sample:validation", "sample:train or sample:test"),
        (DataSource("sample", text_columns=("body",)), "no column 'body'"),
        (DataSource("sample", text_columns=("a", "b", "c")), "once or twice"),
    ],
)
def test_bad_sources_name_the_cause(source, message):
    with pytest.raises(PADError, match=message):
        read_examples(source)


def test_examples_made_in_python_are_mapped_by_name():
    examples = Examples(["a", "b"], [0, 1], ("pos", "neg"), rows=[4, 9], dropped=3)
    assert read_examples(examples, MODEL) == Examples(["a", "b"], [1, 0], MODEL, [4, 9], 3)


def test_the_sample_is_balanced_and_its_splits_are_disjoint():
    train, test = read_examples("sample", NAMELESS), read_examples("sample", MODEL, default_split="test")
    assert (Counter(train.labels), Counter(test.labels)) == ({0: 152, 1: 152}, {0: 50, 1: 50})
    assert len({*train.texts, *test.texts}) == 404


def test_options_become_a_source():
    @click.command()
    @data_options
    @click.argument("location")
    def command(location, source_for):
        click.echo(repr(source_for(location)))

    result = CliRunner().invoke(command, "a.csv --text-column p --text-column h --label-names no,yes --split dev")
    expected = DataSource("a.csv", split="dev", text_columns=("p", "h"), label_names=("no", "yes"))
    assert result.output.strip() == repr(expected)


def test_reading_a_csv_file_imports_nothing_heavy():
    code = (
        "import sys, textattack_pad.cli.options, textattack_pad.data as data; data.read_examples('sample');"
        "sys.exit(bool({'torch', 'datasets', 'pyarrow', 'numpy', 'pandas', 'openpyxl'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
