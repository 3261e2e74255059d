import pytest

from tests.exporting.defended import defended
from textattack_pad import export


@pytest.fixture(scope="session")
def source():
    return defended()


@pytest.fixture(scope="session")
def exported(source, tmp_path_factory):
    """The folder of `source`'s export. Copy it before changing it."""
    return export(source, tmp_path_factory.mktemp("export") / "folder").folder
