"""What each attack may put in a word's place."""

import itertools
import string
import sys
import unicodedata

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import DamerauLevenshtein

from tests.attacks.victims import KeywordModel
from textattack_pad import PADError, build_attack
from textattack_pad.attacks import bert_attack, scpn
from textattack_pad.attacks.parts import meaning
from textattack_pad.attacks.parts.disguises import TRICKS
from textattack_pad.attacks.parts.drawn_glyphs import drawn_alikes
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.paraphraser import TEMPLATES, paraphrases
from textattack_pad.attacks.parts.rearranging import RULES, rearranged
from textattack_pad.host import textattack
from textattack_pad.lexicon.glyphs import accented_twins, look_alikes
from textattack_pad.lexicon.synonyms import load_thesaurus


def candidates(name, text, word, **options):
    original = EditedText.of(text)
    attack = build_attack(name, KeywordModel(), min_similarity=-1, **options)
    return attack.transformation.candidates(original, original.words.index(word))


def test_every_twin_and_look_alike_keeps_a_word_whole():
    for letter in string.ascii_letters + string.digits:
        for glyph in accented_twins(letter) + look_alikes(letter):
            assert textattack.shared.utils.words_from_text(f"x{glyph}x y") == [f"x{glyph}x", "y"]


def test_viper_has_glyphs_that_survive_accent_stripping():
    words = candidates("viper", "a wonderful day", "wonderful")
    stripped = ["".join(c for c in unicodedata.normalize("NFD", w) if not unicodedata.combining(c)) for w in words]
    assert {len(word) for word in words} == {9}
    assert 0 < stripped.count("wonderful") < len(words) / 2


@given(st.text(string.ascii_letters, min_size=1, max_size=12), st.integers(1, 3))
def test_typos_stay_within_their_edits(word, edits):
    typos = candidates("deepwordbug", word, word, edits_per_word=edits)
    assert typos and all(1 <= DamerauLevenshtein.distance(word, typo) <= edits for typo in typos)


def test_deepwordbug_tries_every_kind_of_edit():
    typos = candidates("deepwordbug", "wonderful", "wonderful")
    assert {len(typo) for typo in typos} == {8, 9, 10}
    assert any(sorted(typo) == sorted("wonderful") for typo in typos) and not all(map(str.isascii, typos))


@pytest.mark.parametrize(
    ("text", "word", "wanted", "unwanted"),
    [
        ("I liked the films", "films", "movies", "shoots"),
        ("They will film it", "film", "shoot", "movie"),
        ("She bought a car", "bought", "purchased", "purchase"),
        ("a bigger house", "bigger", "larger", "large"),
        ("Terrible acting", "Terrible", "Awful", "awful"),
    ],
)
def test_synonyms_keep_part_of_speech_inflection_and_case(text, word, wanted, unwanted):
    found = candidates("textfooler", text, word)
    assert wanted in found and unwanted not in found


def test_vectors_take_the_place_of_wordnet(tmp_path):
    (tmp_path / "v.txt").write_text("film 1 0\ncinema 1 .4\nmovie 1 .1\nquickly 1 0\nhouse 0 1\n")
    assert candidates("textfooler", "the film", "film", vectors=str(tmp_path / "v.txt")) == ["movie", "cinema"]


@pytest.mark.parametrize(
    ("word", "other"), [("good", "bad"), ("good", "awful"), ("loved", "hates"), ("happily", "unhappily")]
)
def test_opposites(word, other):
    assert load_thesaurus().is_opposite(word, other) and not load_thesaurus().is_opposite(word, "table")


@given(st.integers(1, 4), st.integers(0, 99))
def test_the_beam_finds_the_best_combinations_in_order(pieces, seed):
    scores = torch.randn(pieces, 4, generator=torch.Generator().manual_seed(seed))
    ranked = sorted(itertools.product(range(4), repeat=pieces), key=lambda ids: -scores[range(pieces), ids].sum())
    assert bert_attack.beam([(row, torch.arange(4)) for row in scores], 6) == [list(ids) for ids in ranked[:6]]


@pytest.mark.real
def test_bert_attack_gives_real_words_and_no_antonyms():
    found = candidates("bert-attack", "this was a good film with a fine cast", "good")
    assert "great" in found and not {"bad", "terrible", "good"} & set(found)
    word = "pneumonoultramicroscopicsilicovolcanoconiosis"  # 17 pieces: 48^17 combinations without a beam
    found = candidates("bert-attack", f"he caught {word} at work", word, candidates=48)
    assert found and all(map(load_thesaurus().lemmas, found))
    assert "movie" in candidates("bert-attack", "It went on. " * 200 + "I liked this film a lot", "film")


def test_each_template_forces_its_opening(helpers):
    for template, text in zip(TEMPLATES, paraphrases(helpers["paraphraser"], "the film was good"), strict=True):
        assert text.replace(" ", "").startswith(template.opening.lower().replace(" ", ""))


@pytest.mark.real
def test_a_draft_avoids_its_forbidden_words():
    name, sentence = "google/flan-t5-small", "the film was good"
    assert any("good" in draft for draft in paraphrases(name, sentence))
    assert not any("good" in draft for draft in paraphrases(name, sentence, (("good",),) * len(TEMPLATES)))


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        ("The acting is fine, but the plot drags on.", "The plot drags on, although the acting is fine."),
        ("the acting is fine , but the plot drags on .", "although the acting is fine, the plot drags on ."),
        ("Although I liked it, Tom was bored!", "Tom was bored, although I liked it!"),
        ("Tom left early because the film was dull", "Because the film was dull, Tom left early"),
        ("The plot is very thin.", "Very thin, that is what the plot is."),
        ("a warm and clever film", "a clever and warm film"),
    ],
)
def test_rules_rearrange_a_sentence(sentence, wanted):
    assert wanted in [rearranged(sentence, *rule) for rules in RULES.values() for rule in rules]


@given(
    st.lists(st.sampled_from(["Tom", "The", "film", "is", "but", "and", "when", "in", "not", ",", ".", "\\1", "\n"]))
)
def test_no_rule_loses_a_word_that_carries_meaning(words):
    assert set(RULES) <= {template.name for template in TEMPLATES}
    for new in (rearranged(" ".join(words), *rule) for rules in RULES.values() for rule in rules):
        assert all(new.lower().count(word.lower()) >= words.count(word) for word in ("Tom", "film", "not", "\\1"))


def test_long_texts_are_rewritten_by_sentence_and_unfaithful_ones_put_back(helpers, monkeypatch):
    rewrites = {"It was wonderful indeed.": "It was superb.", "We left!": "We stayed!", "Bye": "Bye"}
    monkeypatch.setattr(scpn, "paraphrases", lambda _, sentence, forbidden: [rewrites[sentence]] * len(TEMPLATES))
    monkeypatch.setattr(meaning, "entailment", lambda _, *pair: float("We stayed!" not in pair))
    monkeypatch.setattr(scpn, "RULES", {})
    result = build_attack("scpn", KeywordModel(), **helpers).attack(
        "It was wonderful indeed. We left!<br /><br />Bye", 1
    )
    assert result.perturbed_text() == "It was superb. We left!<br /><br />Bye"


@pytest.mark.real
def test_the_default_similarity_model_tells_near_from_far():
    name, text = "sentence-transformers/all-MiniLM-L6-v2", "the film was wonderful"
    assert meaning.similarity(name, text, "the movie was great") > 0.5 > meaning.similarity(name, text, "tax is due")


def test_the_universal_sentence_encoder_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow_hub", None)
    with pytest.raises(PADError, match=r"\[tensorflow-hub\]"):
        build_attack("viper", KeywordModel(), similarity_model="use")


def test_a_tfhub_saved_model_measures_similarity(tmp_path):
    pytest.importorskip("tensorflow_hub")
    import tensorflow as tf

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def bag_of_words(texts):
        return tf.reduce_sum(tf.one_hot(tf.strings.to_hash_bucket_fast(tf.strings.split(texts), 512), 512), axis=1)

    module = tf.Module()
    module.__call__ = bag_of_words
    tf.saved_model.save(module, str(tmp_path))
    assert meaning.similarity(f"tfhub:{tmp_path}", "a b c d", "a b c e") == pytest.approx(0.75)
    for limit, kind in ((0.7, "Successful"), (0.8, "Failed")):
        attack = build_attack("deepwordbug", KeywordModel(), similarity_model=f"tfhub:{tmp_path}", min_similarity=limit)
        assert type(attack.attack("what a wonderful day", 1)).__name__.startswith(kind)


@pytest.mark.parametrize("name", ["textfooler", "hard-label"])
def test_the_users_lists_take_the_place_of_wordnet(name, tmp_path):
    (tmp_path / "a.json").write_text('{"film": ["flick", "motion picture"]}')
    (tmp_path / "b.json").write_text('{"Film": ["pic", "flick"]}')
    found = candidates(name, "Film of the year", "Film", synonyms=[tmp_path / "a.json", tmp_path / "b.json"])
    assert found == ["Flick", "Motion picture", "Pic"]


def test_drawn_look_alikes_reach_beyond_unicodes_table():
    drawn = {letter: set(drawn_alikes(letter)) for letter in string.ascii_lowercase}
    assert all(drawn.values()) and "о" in drawn["o"] and not drawn["o"] & drawn["e"]
    assert sum(len(glyphs - {*look_alikes(letter), *accented_twins(letter)}) for letter, glyphs in drawn.items()) > 30


@given(st.text(min_size=1, max_size=12), st.randoms(note_method_calls=False, use_true_random=True))
def test_every_disguise_takes_any_word(word, chance):
    assert all(0 < len(trick(word, chance)) <= 12 * len(word) + 8 for trick in TRICKS)


def test_a_masked_lm_with_a_slow_tokenizer_is_refused_before_the_first_row(helpers, tmp_path):
    transformers.AutoModelForMaskedLM.from_pretrained(helpers["masked_lm"]).save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("film 1\n")
    (tmp_path / "bpe.codes").write_text("f i 1\n")
    transformers.BertweetTokenizer(f"{tmp_path}/vocab.txt", f"{tmp_path}/bpe.codes").save_pretrained(tmp_path)
    with pytest.raises(PADError, match="slow tokenizer"):
        build_attack("bert-attack", KeywordModel(), **helpers | {"masked_lm": str(tmp_path)})
