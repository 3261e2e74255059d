import pytest

from textattack_pad.data import DataSource


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return DataSource(str(tmp_path / name), **options)

    return write


@pytest.fixture
def labelled(write):
    return lambda labels, *names: write("text,label\n" + "".join(f"t,{x}\n" for x in labels), label_names=names)
