"""The saved model folder. docs/formats.md describes it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import xxhash
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers.utils import cached_file

from textattack_pad import __version__
from textattack_pad.errors import ModelError, OutputError, SettingError, first_line
from textattack_pad.networks.base_model import BaseReference, fingerprint, load_base
from textattack_pad.networks.pretrained import explained_loading
from textattack_pad.repair import Repairer
from textattack_pad.settings.common import PADConfig
from textattack_pad.storage.files import staged, write_json

FORMAT_VERSION = 1
CONFIG_FILE = "pad_config.json"
WEIGHTS_FILE = "plugins.safetensors"
WRAPPER_FILE = "pad_wrapper.py"
REPAIR_FILE = "repair.json"
_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")
_MODEL_FILES = {
    *(CONFIG_FILE, WEIGHTS_FILE, REPAIR_FILE, WRAPPER_FILE, "README.md", "__pycache__"),
    # What transformers writes for a fine-tuned base:
    *("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("added_tokens.json", "vocab.txt", "vocab.json", "merges.txt", "spiece.model", "spm.model"),
    "sentencepiece.bpe.model",
}

_WRAPPER = '''"""This folder's model, for `textattack attack --model-from-file`.

Passed to `--dataset-from-file` too, it serves the data named by TEXTATTACK_PAD_DATASET with this model's labels.
"""

from pathlib import Path

from textattack_pad import stock

model = stock.model(Path(__file__).parent)


def __getattr__(name):
    if name != "dataset":
        raise AttributeError(name)
    return stock.dataset(model)
'''


@dataclass(frozen=True)
class SavedModel:
    location: str
    kind: str
    config: PADConfig
    base: BaseReference
    training: dict[str, Any]
    weights: dict[str, Tensor]
    repairer: Repairer | None
    retrained: str | None
    """The fingerprint of the whole classifier in the folder, if the defence changed the base's weights."""

    def load_backbone(self) -> tuple[Any, Any]:
        """The classifier that the model runs, and its tokenizer."""
        if self.retrained:
            return load_base(self.location)
        try:
            return load_base(self.base.name, self.base.revision)
        except ModelError as error:
            raise ModelError(
                f"{self.location} needs its base model, {self.base.name!r}, which can't be loaded: "
                f"{first_line(error.__cause__ or error)} If it has moved, correct `base.name` in {CONFIG_FILE}."
            ) from error

    def check_backbone(self, backbone: Any) -> None:
        if fingerprint(backbone) == (self.retrained or self.base.fingerprint):
            return
        if self.retrained:
            raise _damaged(self.location, "its weights changed after they were saved")
        raise ModelError(
            f"The plugins in {self.location} were trained on a different base: the weights of "
            f"{backbone.name_or_path!r} don't match their fingerprint. Use the original base, or train again."
        )

    def fill(self, plugins: Mapping[str, Tensor]) -> None:
        if {name: w.shape for name, w in plugins.items()} != {name: w.shape for name, w in self.weights.items()}:
            raise _damaged(self.location, f"{WEIGHTS_FILE} doesn't have the shapes that {CONFIG_FILE} describes")
        for name, weight in plugins.items():
            weight.copy_(self.weights[name])


def _damaged(location: str | Path, cause: str) -> ModelError:
    return ModelError(f"The model folder {location} is damaged: {cause}. Copy it again, or train it again.")


def _find(location: str | Path, name: str) -> str | None:
    """A file of a folder or of a Hub repository, if it has one."""
    if not Path(location).is_dir() and (isinstance(location, Path) or not _HUB_NAME.fullmatch(location)):
        raise ModelError(f"There is no model folder at {location}. Check the path.")
    with explained_loading(str(location)):
        return cached_file(str(location), name, _raise_exceptions_for_missing_entries=False)


def is_defended(location: str | Path) -> bool:
    return (Path(location) / WEIGHTS_FILE).exists() or _find(location, CONFIG_FILE) is not None


def read(location: str | Path) -> SavedModel:
    """Read the JSON and safetensors files. No code in the folder is run."""
    config_file, weights_file = _find(location, CONFIG_FILE), _find(location, WEIGHTS_FILE)
    if config_file is None or weights_file is None:
        raise _damaged(location, f"it has no {WEIGHTS_FILE if config_file else CONFIG_FILE}")
    try:
        content = json.loads(Path(config_file).read_text(encoding="utf-8"))
        if content["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{location} has format version {content['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade textattack-pad."
            )
        config, base = PADConfig(**content["ensemble"]), BaseReference(**content["base"])
        repairer, weights = _read_repairer(location) if content["repair"] else None, load_file(weights_file)
        if content["checksum"] != _checksum(content, [weights_file, repairer and _find(location, REPAIR_FILE)]):
            raise _damaged(location, "its files or settings changed after they were saved")
        parts = (content["kind"], config, base, content["training"], weights, repairer, content["retrained"])
        return SavedModel(str(location), *parts)
    except SafetensorError as error:
        raise _damaged(location, f"{WEIGHTS_FILE} is unreadable ({first_line(error)})") from error
    except (ValueError, KeyError, TypeError, SettingError) as error:
        raise _damaged(location, f"{CONFIG_FILE} is unreadable ({error!r})") from error


def _checksum(content: Mapping[str, Any], files: Iterable[Any]) -> str:
    """Covers all that decides the model's answers, but not `base.name`, which users may have to correct."""
    digest = xxhash.xxh3_128(json.dumps([content["kind"], content["ensemble"]], sort_keys=True).encode())
    for path in filter(None, files):
        digest.update(Path(path).read_bytes())
    return digest.hexdigest()


def _read_repairer(location: str | Path) -> Repairer:
    try:
        return Repairer.from_json(json.loads(Path(_find(location, REPAIR_FILE) or "").read_text(encoding="utf-8")))
    except (OSError, ValueError) as error:
        raise _damaged(location, f"{REPAIR_FILE} is missing or unreadable") from error


def write(folder: Path, saved: SavedModel) -> None:
    save_file({name: weight.cpu().contiguous() for name, weight in saved.weights.items()}, folder / WEIGHTS_FILE)
    if saved.repairer:
        (folder / REPAIR_FILE).write_text(json.dumps(saved.repairer.to_json()), encoding="utf-8")
    content = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "kind": saved.kind,
        "base": asdict(saved.base),
        "ensemble": asdict(saved.config),
        "repair": saved.repairer is not None,
        "retrained": saved.retrained,
        "training": saved.training,
    }
    content["checksum"] = _checksum(content, [folder / WEIGHTS_FILE, saved.repairer and folder / REPAIR_FILE])
    write_json(folder / CONFIG_FILE, content)
    (folder / "README.md").write_text(_model_card(saved), encoding="utf-8")


def _model_card(saved: SavedModel) -> str:
    base, defense = saved.base, saved.training.get("defense", saved.kind)
    hub_base = f"base_model: {json.dumps(base.name)}\n" if base.revision else ""
    return f"""---
library_name: textattack-pad
pipeline_tag: text-classification
{hub_base}---

# A text classifier hardened with `{defense}`

`{CONFIG_FILE}` names the base classifier, and records the settings and the training run.

```python
import textattack_pad

textattack_pad.load("THIS_FOLDER").predict(["A text to classify."])
```

Training doesn't measure robustness. `textattack-pad evaluate` does.
"""


def check_destination(folder: Path, overwrite: bool) -> None:
    """Refuse to replace anything unless asked to, and even then only a folder with nothing but a model of ours."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / WRAPPER_FILE).is_file() or any(entry.name not in _MODEL_FILES for entry in folder.iterdir()):
        raise OutputError(f"{folder} already exists and holds other work. Choose a new or empty folder.")
    if not overwrite:
        raise OutputError(f"{folder} already holds a model. Choose another folder, or pass --overwrite to replace it.")


@contextmanager
def new_folder(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a draft that becomes `folder` once it is complete."""
    check_destination(folder, overwrite)
    with staged(folder) as draft:
        draft.mkdir()
        (draft / WRAPPER_FILE).write_text(_WRAPPER, encoding="utf-8")
        yield draft
