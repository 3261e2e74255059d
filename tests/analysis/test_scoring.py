import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu

from tests.analysis.tiny_lm import SENTENCES, save_tiny_lm
from tests.tiny import FAMILIES
from textattack_pad.analysis.likelihood import language_model, scoring
from textattack_pad.analysis.likelihood.language_model import Batch, LanguageModel
from textattack_pad.analysis.likelihood.measures import attention_shift
from textattack_pad.analysis.likelihood.perturbation import rank_range, replacements
from textattack_pad.analysis.likelihood.samples import Sample, text_samples
from textattack_pad.analysis.likelihood.scoring import score
from textattack_pad.errors import DataError, ModelError
from textattack_pad.settings.likelihood import BANDS, Settings

SAMPLES = list(text_samples(SENTENCES, 0))


@torch.no_grad()
def by_the_definitions(plain, sample, masked):
    """One sentence through the whole model, before and after the lowest-ranked replacement."""
    tokenizer = plain.tokenizer
    encoding = tokenizer(sample.text, return_tensors="pt")
    word = list(range(encoding.char_to_token(sample.start), encoding.char_to_token(sample.end - 1) + 1))
    others = [at for at in range(encoding.input_ids.shape[1]) if at not in word]

    def run(pieces):
        ids = encoding.input_ids.clone()
        ids[0, word] = pieces
        output = plain.model(input_ids=ids, output_attentions=True)
        return output.logits[0, word].softmax(-1), torch.cat(output.attentions).mean(1)

    def measure(pieces):
        probabilities, attention = run(pieces)
        probabilities = run(tokenizer.mask_token_id)[0] if masked else probabilities
        outside = torch.ones(attention.shape[1:], dtype=torch.bool)
        outside[np.ix_(word, word)] = False
        measures = {
            "likelihood": probabilities[range(len(word)), pieces].mean(),
            "token_attention": attention[:, ~outside].mean(1),
            "sentence_attention": attention[:, outside].mean(1),
        }
        return measures, probabilities, attention[:, word].mean(1)[:, others]

    before, probabilities, old = measure(encoding.input_ids[0, word])
    probabilities[:, tokenizer.all_special_ids] = 2
    after, _, new = measure(probabilities.argmin(1))
    after["mann_whitney_p"] = mannwhitneyu(old, new, axis=1, method="asymptotic").pvalue
    after["moved"] = (new - old).sum(1)
    after["moved_to_special"] = (new - old)[:, [0, -1]].sum(1)
    return {"original": before, "lowest": after}


@pytest.mark.parametrize(("family", "masked"), [*((family, False) for family in FAMILIES), ("bert", True)])
def test_batches_match_the_definitions(tmp_path, family, masked):
    name = save_tiny_lm(tmp_path, family)
    scores = score(LanguageModel(name).accelerate(), SAMPLES[:12], Settings(masked=masked))
    assert scores["original"]["pieces"].max() > 1
    plain = LanguageModel(name)
    for row, sample in enumerate(SAMPLES[:12]):
        for condition, measures in by_the_definitions(plain, sample, masked).items():
            for measure, expected in measures.items():
                np.testing.assert_allclose(scores[condition][measure][row], expected, rtol=2e-3, atol=2e-5)


def test_scores_depend_on_the_seed_but_not_on_batching(tiny_lm, monkeypatch):
    model = LanguageModel(tiny_lm)
    together = score(model, SAMPLES, Settings(BANDS))["middle"]["likelihood"]
    monkeypatch.setattr(language_model, "_BATCH_TOKENS", 40)
    monkeypatch.setattr(scoring, "_CHUNK", 7)
    apart = score(model, SAMPLES, Settings(("middle",)))["middle"]["likelihood"]
    np.testing.assert_allclose(together, apart, rtol=1e-3)
    assert not np.allclose(together, score(model, SAMPLES, Settings(("middle",), seed=1))["middle"]["likelihood"])


def test_the_model_never_sees_more_at_once_as_sentences_are_added(tiny_lm):
    model, sizes, head_rows = LanguageModel(tiny_lm), [], []
    model.model.bert.embeddings.register_forward_hook(lambda _, __, out: sizes.append(out[..., 0].numel()))
    model.model.cls.register_forward_hook(lambda _, __, out: head_rows.append(out.shape[1]))
    scores = score(model, SAMPLES * 10, Settings())
    assert len(sizes) > 4 and max(sizes) <= language_model._BATCH_TOKENS
    assert sum(head_rows) == 2 * scores["original"]["pieces"].sum()


def test_words_past_the_models_reach_are_left_out(tiny_lm):
    model = LanguageModel(tiny_lm)
    beyond, cut = Sample("a " * 99 + "film", 198, 202), Sample("a " * 60 + "zebra", 120, 125)
    assert len(score(model, [beyond, *SAMPLES[:5], cut], Settings())["lowest"]["likelihood"]) == 5
    with pytest.raises(DataError, match="shorter texts"):
        score(model, [beyond] * 5, Settings())


def test_a_classifier_is_refused(tiny_base, tiny_pad):
    for folder in (tiny_base, tiny_pad):
        with pytest.raises(ModelError, match="no trained language-model head"):
            LanguageModel(str(folder))


def one_sentence(length, pieces):
    at = torch.arange(length)[None]
    return Batch([0], at, at >= 0, at == length - 1, at < pieces)


@given(st.sampled_from(BANDS), st.integers(10, 200), st.integers(0, 99))
def test_replacements_come_from_their_band(band, vocabulary, seed):
    logits = torch.randn(3, vocabulary + 2, generator=torch.Generator().manual_seed(seed))
    logits[:, :2] = -99  # special tokens
    chosen = replacements(logits, np.arange(2, vocabulary + 2), one_sentence(5, 3), band, seed)
    ranks = (logits[:, 2:] < logits.gather(1, chosen[:, None])).sum(1)
    low, high = rank_range(band, vocabulary)
    assert chosen.min() >= 2 and low <= ranks.min() and ranks.max() < high


@pytest.mark.parametrize(
    ("after", "evenness"),
    [([0.2] * 5, 1), ([0.2, 0.5, 0.1, 0.1, 0.1], 1 / 4), ([0.6, 0.2, 0, 0.1, 0.1], 0), ([0.6, 0.1, 0.1, 0.1, 0.1], 0)],
)
def test_evenness(after, evenness):
    old, new = (torch.tensor(row).expand(1, 1, 5, 5) for row in ([0.6, 0.1, 0.1, 0.1, 0.1], after))
    assert attention_shift(old, new, one_sentence(5, 1))["evenness"].item() == pytest.approx(evenness, abs=1e-5)
