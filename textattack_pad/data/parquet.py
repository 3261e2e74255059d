"""Parquet files."""

import json
from collections.abc import Iterator

from textattack_pad.data.file import DataFile
from textattack_pad.data.hub import feature_names
from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Row, Table
from textattack_pad.errors import DataError, first_line


def open_parquet(file: DataFile, source: DataSource) -> Table:
    import pyarrow
    import pyarrow.parquet

    def damaged(error: Exception) -> DataError:
        return DataError(f"{file.name} is not a readable Parquet file ({first_line(error)}). Export it again.")

    def rows() -> Iterator[Row]:
        try:
            with pyarrow.parquet.ParquetFile(file.path) as content:
                records = (record for batch in content.iter_batches(1024) for record in batch.to_pylist())
                yield from (Row(number, record) for number, record in enumerate(records, 1))
        except (pyarrow.ArrowException, OSError) as error:
            raise damaged(error) from None

    try:
        schema = pyarrow.parquet.read_schema(file.path)
        class_names = _class_names(schema.metadata or {})
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise damaged(error) from None
    return Table(file.name, schema.names, rows(), class_names, row_word="row")


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """The label names that the `datasets` library stores in the files that it writes."""
    return feature_names(json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features", {}))
