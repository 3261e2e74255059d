import pytest
from click.testing import CliRunner

from tests.analysis.tiny_lm import SENTENCES
from textattack_pad import PADError, score_words
from textattack_pad.analysis.likelihood.language_model import LanguageModel
from textattack_pad.analysis.likelihood.scoring import score
from textattack_pad.analysis.likelihood.words import find_words, read_words
from textattack_pad.cli import main
from textattack_pad.settings.likelihood import Settings


@pytest.mark.parametrize("masked", [False, True])
def test_every_word_scores_as_it_would_as_a_target(tiny_lm, masked):
    model, texts = LanguageModel(tiny_lm), [*SENTENCES[:3], "", "...", SENTENCES[0]]
    read = read_words(model, texts, 1, masked)
    assert [[word.text for word in words] for words in read] == [text.strip(".").split() for text in texts]
    targets = score(model, [word for text in texts for word in find_words(text)], Settings(masked=masked))["original"]
    words = [word for words in read for word in words]
    assert [word.likelihood for word in words] == pytest.approx(targets["likelihood"], rel=1e-3)
    assert [word.self_attention for word in words] == pytest.approx(targets["token_attention"][:, 1], rel=1e-3)


@pytest.mark.parametrize(
    ("sentence", "layer", "message"),
    [(" ?! ", None, "no words"), ("a" * 2001, None, "limit"), ("a " * 70, None, "64 tokens"), ("a", 3, "0 to 2")],
)
def test_bad_input(tiny_lm, sentence, layer, message):
    with pytest.raises(PADError, match=message):
        score_words(sentence, tiny_lm, layer=layer)


def test_the_terminal_gets_a_line_per_word_and_no_control_characters(tiny_lm):
    result = CliRunner().invoke(main, ["likelihood", "the \x1b]film\x07 isn't \udc80 good", "--model", tiny_lm])
    assert [line.split()[0] for line in result.stdout.splitlines()[3:]] == ["the", "film", "isn't", "good"]
    assert "\x1b" not in result.output


@pytest.mark.real
def test_the_odd_word_is_marked():
    result = CliRunner().invoke(main, ["likelihood", "The doctor told the patient to take the volcano twice a day."])
    assert result.exit_code == 0
    assert [line.split()[0] for line in result.stdout.splitlines() if "out of context" in line] == ["volcano"]
