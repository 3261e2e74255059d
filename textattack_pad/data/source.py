"""Where a data set is, and how to read it."""

from dataclasses import dataclass

FORMATS = ("csv", "tsv", "lines", "json", "parquet", "xlsx")


@dataclass(frozen=True)
class DataSource:
    """A data set and the options that settle whatever is ambiguous about it.

    Attributes:
        location: A file, `-` for standard input, a folder, a Hub data set as `name[:subset][:split]`, or `sample`.
        subset: A Hub data set's configuration, such as `sst2` for GLUE.
        split: A Hub data set's or the sample's split.
        text_columns: One column, or two for pairs. Found by name when empty.
        label_column: Found by name when None.
        label_names: What the data's labels mean: names in the labels' order, or `VALUE=NAME` items.
        encoding: A text file's encoding.
        header: Whether a table has a header. Without one, its columns are called "1", "2" and so on.
        format: One of `FORMATS`. By default, the file's name says.
        separator: The character between cells, or "tab". By default the header shows it, or else the format.
        quoted: Whether double quotes enclose cells, or are plain text. By default, a CSV file's enclose cells.
        sheet: The sheet of a workbook that has several.
    """

    location: str
    subset: str | None = None
    split: str | None = None
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    label_names: tuple[str, ...] = ()
    encoding: str = "utf-8"
    header: bool = True
    format: str | None = None
    separator: str | None = None
    quoted: bool | None = None
    sheet: str | None = None

    def __fspath__(self) -> str:
        return str(self.location)
