import json

import pytest

from textattack_pad.errors import DataError
from textattack_pad.lexicon.synonym_lists import read_synonyms


def test_lists_are_merged_in_lower_case_and_keep_their_order(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"Good": ["Great", "good", " "], "the": []}), "utf-8-sig")
    (tmp_path / "b.json").write_text(json.dumps({"good": ["not  bad", "great", "fine"]}))
    assert read_synonyms([tmp_path / "a.json", str(tmp_path / "b.json")]) == {"good": ("great", "not bad", "fine")}


@pytest.mark.parametrize("content", [None, "", "[]", "{}", '{"good": "fine"}', '{"good": [1]}', "[" * 5000])
def test_a_bad_list_is_refused_with_the_right_form(tmp_path, content):
    if content is not None:
        (tmp_path / "list.json").write_text(content)
    with pytest.raises(DataError, match="JSON object from each word"):
        read_synonyms([tmp_path / "list.json"])
