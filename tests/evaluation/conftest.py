import pytest

from textattack_pad.evaluation import run


@pytest.fixture(autouse=True)
def _page_only_where_it_is_read(request, monkeypatch):
    """Drawing the chart takes longer than attacking these models."""
    if "page" not in request.fixturenames:
        monkeypatch.setattr(run, "evaluation_page", lambda *_: "")


@pytest.fixture
def page():
    """Asks for the real `report.html`."""
