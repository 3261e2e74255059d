"""Finding a model's files, in a folder or on the Hugging Face Hub."""

import re
from pathlib import Path

from textattack_pad.errors import ModelError, first_line

_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")


def find_file(location: str | Path, name: str, revision: str | None = None) -> Path | None:
    """The file, or None if the model is known to lack it. A Hub that can't be asked is an error, not a no."""
    if Path(location).is_dir():
        return Path(location, name) if Path(location, name).is_file() else None
    if isinstance(location, Path) or not _HUB_NAME.fullmatch(location):
        raise ModelError(f"There is no model folder at {location}. Check the path.")
    from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

    try:
        return Path(hf_hub_download(location, name, revision=revision))
    except errors.LocalEntryNotFoundError as error:
        # A mirror may answer with a bare 404. Offline, the cache is all there is. An earlier no may be cached too.
        is_absent = getattr(getattr(error.__cause__, "response", None), "status_code", None) == 404
        if is_absent or constants.HF_HUB_OFFLINE or try_to_load_from_cache(location, name, revision=revision):
            return None
        raise ModelError(
            f"Can't load the model {location!r}: there is no such folder, and the Hub can't be reached to ask for its "
            f"{name}. Check the name and your network connection, or set HF_HUB_OFFLINE=1 to use what is cached."
        ) from error
    except errors.EntryNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Can't load the model {location!r}: {first_line(error)} "
            "Give the name of a model on the Hugging Face Hub, or a folder that holds one."
        ) from error
