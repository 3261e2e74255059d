"""Parquet files."""

import json
from collections.abc import Iterator
from pathlib import Path

from textattack_pad.data.source import DataSource
from textattack_pad.data.table import Row, Table
from textattack_pad.errors import DataError, first_line


def open_parquet(path: Path, source: DataSource) -> Table:
    import pyarrow
    import pyarrow.parquet

    def damaged(error: Exception) -> DataError:
        return DataError(f"{path} is not a readable Parquet file ({first_line(error)}). Export or download it again.")

    def rows() -> Iterator[Row]:
        try:
            with pyarrow.parquet.ParquetFile(path) as file:
                records = (record for batch in file.iter_batches(1024) for record in batch.to_pylist())
                yield from (Row(number, record) for number, record in enumerate(records, 1))
        except (pyarrow.ArrowException, OSError) as error:
            raise damaged(error) from None

    try:
        schema = pyarrow.parquet.read_schema(path)
        class_names = _class_names(schema.metadata or {})
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise damaged(error) from None
    return Table(str(path), schema.names, rows(), class_names, row_word="row")


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """The label names that the `datasets` library stores in the files that it writes."""
    features = json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features", {})
    return {column: spec["names"] for column, spec in features.items() if isinstance(spec, dict) and "names" in spec}
