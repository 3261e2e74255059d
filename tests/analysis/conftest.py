import pytest

from tests.analysis.tiny_lm import save_tiny_lm


@pytest.fixture(scope="session")
def tiny_lm(tmp_path_factory):
    return save_tiny_lm(tmp_path_factory.mktemp("lm"))
