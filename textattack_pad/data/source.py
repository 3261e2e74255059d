"""Where a data set is, and how to read it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataSource:
    """A data set and the options that settle whatever is ambiguous about it.

    Attributes:
        location: A CSV, TSV, JSON Lines or Parquet file, a Hub data set as `name[:subset][:split]`, or `sample`.
        subset: A Hub data set's configuration, such as `sst2` for GLUE.
        split: A Hub data set's or the sample's split.
        text_columns: One column, or two for pairs. Found by name when empty.
        label_column: Found by name when None.
        label_names: What the data's labels mean: names in the labels' order, or `VALUE=NAME` items.
        encoding: A text file's encoding.
    """

    location: str
    subset: str | None = None
    split: str | None = None
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    label_names: tuple[str, ...] = ()
    encoding: str = "utf-8"

    def __fspath__(self) -> str:
        return self.location
