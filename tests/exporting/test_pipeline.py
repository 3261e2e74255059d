import pytest
import transformers
from transformers.pipelines.pt_utils import KeyDataset

from tests.exporting.defended import DISGUISED
from tests.tiny import TEXTS, WORDS, tiny_classifier
from textattack_pad import load, pipeline
from textattack_pad.errors import ModelError

PAIR = {"text": "a dull plot", "text_pair": "not bad"}


def rounded(answer):
    if isinstance(answer, dict):
        return {**answer, "score": pytest.approx(answer["score"], abs=1e-4)}
    return [rounded(part) for part in answer]


@pytest.mark.filterwarnings("ignore:`return_all_scores`")
@pytest.mark.parametrize("problem", [None, "multi_label_classification"])
@pytest.mark.parametrize(
    "options",
    [{}, {"top_k": None}, {"top_k": 1}, {"top_k": 2, "batch_size": 2, "truncation": True}, {"return_all_scores": True}],
)
def test_it_answers_in_the_forms_of_transformers_own(problem, options):
    model, tokenizer = tiny_classifier(labels="abc")
    model.config.problem_type = problem
    ours = pipeline((model, tokenizer))
    theirs = transformers.pipeline("text-classification", model=model, tokenizer=tokenizer, device="cpu")
    for inputs in (TEXTS[0], TEXTS, PAIR, [PAIR], KeyDataset([{"text": text} for text in TEXTS], "text")):
        found, wanted = ours(inputs, **options), theirs(inputs, **options)
        assert (list(found) if isinstance(inputs, KeyDataset) else found) == rounded(wanted)


def test_it_serves_the_whole_defence(source, exported):
    texts = [*TEXTS, *WORDS, *DISGUISED]
    threshold = float(sorted(source.probabilities(texts)[:, 1])[3]) + 1e-3
    labels = load(source, threshold=threshold).predict(texts)
    assert labels != source.probabilities(texts).argmax(axis=1).tolist()
    for model in (source, exported):
        served = pipeline(model, threshold=threshold)
        assert isinstance(served, transformers.TextClassificationPipeline)
        assert [answer["label"] for answer in served(texts)] == [served.model.config.id2label[i] for i in labels]
        assert load(served).predict(texts) == labels


def test_a_stream_is_answered_as_it_comes(source):
    stream = iter(TEXTS)
    next(pipeline(source)(text for text in stream))
    assert list(stream) == TEXTS[1:]


def test_it_is_never_saved_without_its_defence(source, tmp_path):
    with pytest.raises(ModelError, match="export"):
        pipeline(source).save_pretrained(tmp_path)
