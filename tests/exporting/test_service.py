"""The web service of docs/export.md, on loopback."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from werkzeug.serving import make_server

from tests.exporting.defended import DISGUISED
from tests.tiny import TEXTS, WORDS

PAGE = Path(__file__).parents[2] / "docs" / "export.md"


@pytest.fixture
def post(exported, tmp_path, monkeypatch):
    (tmp_path / "served").symlink_to(exported)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (code,) = [code for code in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL) if "Flask" in code]
    service = {"__name__": "service"}
    exec(code, service)
    server = make_server("127.0.0.1", 0, service["app"], threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield lambda body: requests.post(f"http://127.0.0.1:{server.port}/predict", json=body, timeout=60)
    server.shutdown()


def test_concurrent_requests_get_their_own_answers(post, source):
    texts = [*TEXTS, *DISGUISED, *WORDS]
    bodies = [texts[start : start + 1 + start % 4] for start in range(len(texts))]
    wanted = [[source.label_names[label] for label in source.predict(body)] for body in bodies]
    assert len({name for names in wanted for name in names}) == 2
    with ThreadPoolExecutor(8) as pool:
        assert [response.json() for response in pool.map(post, bodies)] == wanted


@pytest.mark.parametrize(
    "body", ["a bare text", [1], ["x" * 100_001], 7, {"texts": ["a film"]}], ids=lambda b: str(b)[:9]
)
def test_a_bad_request_is_explained(post, body):
    response = post(body)
    assert response.status_code == 400 and "text" in response.json()["error"]
