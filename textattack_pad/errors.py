"""Failures that a user can mend. Each message names the cause and the remedy."""


class PADError(Exception):
    """Base of every failure that a user can mend."""


class DataError(PADError):
    """A data set is missing, unreadable or ambiguous."""


class ModelError(PADError):
    """A model is missing, damaged or unfit for the job."""


class ResourceError(PADError):
    """A lexicon, helper model or optional package is missing."""


class SettingError(PADError):
    """An option has a value that can't work."""


class OutputError(PADError):
    """The output can't be written without losing other work."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, for quoting in one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:300]
