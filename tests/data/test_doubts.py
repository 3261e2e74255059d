"""Files that could be misread: each is read as written, or refused with the cause."""

import pandas
import pytest

from textattack_pad.data import iter_texts, read_examples
from textattack_pad.errors import DataError

MODEL = ("NEGATIVE", "POSITIVE")


def texts(source):
    return list(iter_texts(source))


@pytest.mark.parametrize("model", [None, MODEL, ("negative", "neutral", "positive")])
@pytest.mark.parametrize("labels", [[-1, 0, 1], [-1, 0, 1] * 40, [-1] * 9 + [0, 1] * 45])
def test_a_common_minus_one_is_never_dropped(labelled, labels, model):
    with pytest.raises(DataError, match="line 2: the label -1 could be a class or mean 'unlabelled'"):
        read_examples(labelled(labels), model)


def test_label_names_settle_minus_one(labelled):
    assert read_examples(labelled([1, -1, 0], "bad", "fair", "good")).labels == [2, 0, 1]
    assert read_examples(labelled([1, -1, 0], "0=negative", "1=positive"), MODEL).rows == [0, 2]


def test_minus_one_is_a_class_on_a_scale_that_goes_lower(labelled):
    assert read_examples(labelled([-2, -1, 0, 1, 2])).label_names == ("-2", "-1", "0", "1", "2")


def test_a_rare_minus_one_is_dropped_aloud(labelled, caplog):
    assert read_examples(labelled([0, 1] * 50 + [-1]), MODEL).dropped == 1
    assert "line 102" in caplog.text and "taken as unlabelled" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,kind,feedback\n1,review,an awful mess\n2,review,a fine film\n", "columns are 'id', 'kind', 'feedback'"),
        ("id;feedback\n1;comment\n2;a fine film\n", "columns are 'id', 'feedback'"),
        ("Export\nid,kind,feedback\n1,review,a mess\n", "no usual text column"),
        ("id,kind,topic\n1,review,label\n2,post,price\n", "header on line 1 or 2"),
        ("1,review,an awful mess\n2,comment,a fine film\n", "line 1 could be a header or a row of data"),
        ("Review\ntext,label\ngood,1\n", "header on line 1 or 2"),
    ],
)
def test_a_row_of_data_never_becomes_the_header(write, content, message):
    with pytest.raises(DataError, match=message):
        texts(write(content))


@pytest.mark.parametrize(
    "lines",
    [
        ["Loved it", "Great sound, content, and price", "Too loud"],
        ["Great sound, content, and price", "Slow, dull, and long"],
        ["Fine", "", "review", '"Heat" is good', " spaced; out | a\tb"],
        ["[removed]", "{not json}"],
    ],
)
def test_every_line_of_a_text_file_is_a_text(write, lines):
    assert texts(write("\n".join(lines) + "\n", "a.txt")) == lines


@pytest.mark.parametrize("content", ["Review\nA fine film\n", "good film\t1\nbad film\t0\n"])
def test_a_text_file_that_could_be_a_table_needs_an_option(write, content):
    with pytest.raises(DataError, match="--data-format lines"):
        texts(write(content, "a.txt"))
    assert texts(write(content, "a.txt", format="lines")) == content.splitlines()


@pytest.mark.parametrize("label_first", [False, True])
def test_quotes_that_could_join_rows_need_an_option(write, label_first):
    rows = [("sentence", "label"), ("a", "1"), ('"b', "0"), ("c", "1"), ("d", "0"), ('e"', "1")]
    content = "".join("\t".join(row[::-1] if label_first else row) + "\n" for row in rows)
    with pytest.raises(DataError, match=r'line 3: the double quote \("\)'):
        read_examples(write(content, "a.tsv"), MODEL)
    examples = read_examples(write(content, "a.tsv", quoted=False), MODEL)
    assert (examples.texts, examples.labels) == (["a", '"b', "c", "d", 'e"'], [1, 0, 1, 0, 1])


def test_a_quote_inside_a_cell_shows_that_quotes_are_plain_text(write):
    assert texts(write('sentence\tlabel\n"wow"\t1\na 12" disc\t0\n', "a.tsv")) == ['"wow"', 'a 12" disc']


@pytest.mark.parametrize(
    "text", ["see\n```py\nx = 1\n```\nabove", "see\n```", "```", "  two\xa0 spaces \r\n", "a\ntext,label\n\nb"]
)
def test_a_cell_is_read_as_written(write, text):
    assert texts(write(f'text,label\n"{text}",1\nnext,0\n')) == [text, "next"]


def test_a_fence_around_the_table_leaves_those_in_its_cells(write):
    assert texts(write('```csv\ntext,label\n"a\n```\nb",1\n```\n')) == ["a\n```\nb"]


@pytest.mark.parametrize(
    ("label", "model"),
    [("harmless", ("safe", "harm")), ("spam-free", ("ham", "spam")), ("harm", ("harmless", "toxic"))],
)
def test_a_label_is_not_matched_to_its_opposite(labelled, label, model):
    with pytest.raises(DataError, match=f"line 2: the label '{label}' is not one of"):
        read_examples(labelled([label]), model)


@pytest.mark.parametrize("index", [False, True])
def test_a_missing_text_keeps_its_row(tmp_path, index):
    pandas.DataFrame({"text": ["good", None, " ", "text", "bad"]}).to_csv(tmp_path / "a.csv", index=index)
    assert texts(tmp_path / "a.csv") == ["good", "", " ", "text", "bad"]


def test_skipped_rows_are_named_where_each_row_gets_an_answer(write, caplog):
    assert texts(write("id,text\n1,good\n,\n3,bad\n")) == ["good", "bad"]
    assert "line 3 is blank" in caplog.text


def test_an_unquoted_line_break_is_refused(write):
    with pytest.raises(DataError, match="line 2: 1 cells"):
        read_examples(write("text,label\ngood\nfilm,1\n"), MODEL)


@pytest.mark.parametrize(("content", "header"), [("id,text\n1,a\r\n2,b\n", True), ("\rgood\nbad\n", False)])
def test_a_carriage_return_that_could_be_text_is_refused(write, content, header):
    with pytest.raises(DataError, match="line endings are mixed"):
        texts(write(content, header=header))


def test_a_quoted_tab_doesnt_make_a_second_column(write):
    assert texts(write('"a\tb"\n"c\td"\n', "a.tsv", header=False)) == ["a\tb", "c\td"]
