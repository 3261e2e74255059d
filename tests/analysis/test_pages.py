from tests.analysis.tiny_lm import SENTENCES, save_tiny_lm, write_examples
from tests.browser import chromium, open_page, texts
from textattack_pad import analyze_attacks, analyze_likelihood

MARKUP = "<script>document.title='ran'<b>$\\frac$"


def test_both_pages_show_their_results_and_keep_text_as_text(tmp_path, tiny_pad):
    model = save_tiny_lm(tmp_path / MARKUP)
    beyond_reach = "a " * 99 + "film"
    result = analyze_likelihood(model, tmp_path / "layers", dataset=[*SENTENCES, beyond_reach], bands=["lowest", "top"])
    attacks = analyze_attacks(write_examples(tmp_path, tiny_pad, attack=MARKUP), model, tmp_path / "attacks")
    with chromium() as browser:
        open_page(browser, tmp_path / "layers" / "report.html")
        _, row = result.strongest()[1]
        cells = texts(browser, "#strongest tr:last-child td")
        assert cells[:3] == [MARKUP, "top", str(row.layer)] and cells[8].startswith(f"{row.rho:.3f} (")
        assert "in 1 of the" in texts(browser, ".warning")[0]
        assert len(texts(browser, "img")) == 2 and not texts(browser, "script")
        table = browser.find_element("css selector", "details table")
        assert not table.is_displayed()
        browser.find_element("css selector", "summary").click()
        assert table.text.count("±") == 3 * 4

        open_page(browser, tmp_path / "attacks" / "report.html")
        cells = texts(browser, ".detection td")
        assert cells[1:4] == [MARKUP, "6", "12"] and not texts(browser, "script")
        assert [cell.split()[0] for cell in cells[4:]] == [f"{row.auroc:.3f}" for row in attacks.detection]
