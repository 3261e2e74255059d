import numpy as np
import pytest
import torch
from click.testing import CliRunner
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser import chromium, errors, open_page, texts
from tests.tiny import save_tiny_classifier, tiny_ensemble
from textattack_pad import PADError, load, show_attention
from textattack_pad.analysis import attention
from textattack_pad.cli import main
from textattack_pad.runtime.classifier import TorchClassifier

TEXT = "the film was very good"
MARKUP = "</script><script>document.title='ran'</script>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


def drawing(browser, selector):
    """The sum of a canvas's pixels, once it has any."""
    script = """const canvas = document.querySelector(arguments[0]);
        return canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.reduce((a, b) => a + b)"""
    return WebDriverWait(browser, 10, 0.05).until(lambda _: browser.execute_script(script, selector))


def test_the_record_holds_the_base_then_each_member(tiny_pad, tiny_base):
    record, plain = show_attention(tiny_pad, TEXT).record, show_attention(tiny_base, TEXT).record
    assert record.tokens == ["[CLS]", *TEXT.split(), "[SEP]"] and record.attention.shape == (4, 4, 7, 7)
    np.testing.assert_allclose(record.attention[:1], plain.attention, atol=1e-6)
    assert plain.diversity is None and record.voters[0][1:] == pytest.approx(plain.voters[0][1:])

    classifier = load(tiny_pad)
    beliefs = classifier.member_logits([TEXT])[:, 0].softmax(1).max(1)
    assert [voter.label for voter in record.voters[1:]] == [classifier.label_names[i] for i in beliefs.indices]
    assert [voter.probability for voter in record.voters[1:]] == pytest.approx(beliefs.values.tolist())
    assert record.label == classifier.label_names[classifier.predict([TEXT])[0]]
    rows = torch.nn.functional.normalize(torch.tensor(record.attention[1:]).sum(1), dim=-1).transpose(0, 1)
    assert record.diversity == pytest.approx(torch.det(rows @ rows.mT).tolist(), abs=1e-5)


def test_a_threshold_moves_the_votes_but_not_the_probabilities(tiny_pad):
    plain = show_attention(tiny_pad, TEXT).record
    strict = show_attention(tiny_pad, TEXT, threshold="positive=0.9999999").record
    assert {strict.label, *(voter.label for voter in strict.voters)} == {"negative"}
    negative = [voter.probability if voter.label == "negative" else 1 - voter.probability for voter in plain.voters]
    assert [voter.probability for voter in strict.voters] == pytest.approx(negative)


def test_the_page_names_no_path(tiny_pad):
    for model in (tiny_pad, load(tiny_pad)):
        assert tiny_pad.parent.name not in show_attention(model, TEXT).html()


def test_the_command_draws_a_pair_and_keeps_existing_files(tiny_pad, tmp_path):
    def run(*more):
        return CliRunner().invoke(main, ["attention", str(tiny_pad), "bad", "not good", "--output", str(path), *more])

    path = tmp_path / "new" / "pair.png"
    assert "member 3: " in run().stdout and path.read_bytes().startswith(b"\x89PNG")
    path.write_text("mine")
    assert "--overwrite" in run().output and path.read_text() == "mine"
    assert run("--overwrite").exit_code == 0 and path.read_bytes().startswith(b"\x89PNG")


def test_a_plain_model_with_odd_labels_makes_a_picture(tmp_path):
    model = save_tiny_classifier(tmp_path, "distilbert", labels=("$\\frac$", "$\\nope$ 好"))
    assert show_attention(model, TEXT).png().startswith(b"\x89PNG")


def test_bad_input(tiny_pad, tmp_path, monkeypatch):
    classifier = load(tiny_pad)
    monkeypatch.setattr(attention, "MAX_TOKENS", 10)
    for text, head, message in [(" ", None, "empty"), (TEXT, 4, "0 to 3"), (TEXT * 3, None, "Shorten")]:
        with pytest.raises(PADError, match=message):
            show_attention(classifier, text, head)
    with pytest.raises(PADError, match="out of reach"):
        show_attention(lambda texts: [[0.4, 0.6]] * len(texts), TEXT)
    with pytest.raises(PADError, match=r"\.html or \.png"):
        show_attention(classifier, TEXT).save(tmp_path / "page.pdf")


def test_the_page_answers_clicks_and_pointing(browser, tiny_pad, tmp_path):
    view = show_attention(tiny_pad, TEXT, head=0)
    view.save(tmp_path / "page.html")
    open_page(browser, tmp_path / "page.html")
    assert len(texts(browser, "#overview canvas")) == 16 and len(texts(browser, "#diversity .token")) == 7
    assert [vote.split(",")[0] for vote in texts(browser, ".vote")] == [voter.label for voter in view.record.voters]

    member = "#detail canvas[data-row='2']"
    first = drawing(browser, member)
    browser.find_element("css selector", "[data-head='3']").click()
    third = drawing(browser, member)
    assert texts(browser, "#head") == ["3"] and third != first
    browser.find_element("id", "difference").click()
    assert drawing(browser, member) != third
    browser.find_element("id", "difference").click()

    ActionChains(browser, 0).move_to_element(browser.find_element("css selector", "[data-token='2']")).perform()
    row = view.record.attention[2, 3, 2]
    assert f"member 2: {view.record.tokens[row.argmax()]} ({row.max():.2f})" in texts(browser, "#readout")[0]
    assert drawing(browser, member) < third and not errors(browser)


def test_a_plain_model_and_a_cut_text(browser, tiny_base, tmp_path):
    show_attention(tiny_base, "good " * 99).save(tmp_path / "page.html")
    open_page(browser, tmp_path / "page.html")
    assert drawing(browser, "#detail canvas") and not texts(browser, "#diversity") and not errors(browser)
    assert "first 64 tokens" in texts(browser, "p.warning")[0]


@pytest.mark.parametrize("in_notebook", [False, True])
def test_markup_stays_text(browser, tmp_path, in_notebook):
    ensemble = tiny_ensemble(labels=(f"{MARKUP}0", f"{MARKUP}1"))
    ensemble.tokenizer.add_tokens([MARKUP])
    ensemble.base.resize_token_embeddings(len(ensemble.tokenizer), mean_resizing=False)
    view = show_attention(TorchClassifier(ensemble), f"good {MARKUP}")
    (tmp_path / "page.html").write_text(view._repr_html_() if in_notebook else view.html(), encoding="utf-8")
    open_page(browser, tmp_path / "page.html")
    if in_notebook:
        browser.switch_to.frame(0)
    assert drawing(browser, "#overview canvas")
    assert texts(browser, "title") == ["Attention by head"] and len(texts(browser, "script")) == 2
    assert texts(browser, "blockquote") == [f"good {MARKUP}"] and texts(browser, ".from .token")[2] == MARKUP
    assert texts(browser, "#answer")[0].startswith(MARKUP)
