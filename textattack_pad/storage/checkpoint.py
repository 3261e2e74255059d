"""The saved model folder. docs/formats.md describes it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from textattack_pad import __version__
from textattack_pad.errors import ModelError, SettingError, first_line
from textattack_pad.models.serving import REPAIR_FILE, Serving
from textattack_pad.settings.common import PADConfig
from textattack_pad.storage.fingerprints import BaseReference
from textattack_pad.storage.locations import find_file
from textattack_pad.storage.outputs import FolderKind, Output, claim
from textattack_pad.writing import write_json

if TYPE_CHECKING:
    from textattack_pad.processes import Processes

FORMAT_VERSION = 2
CONFIG_FILE = "pad_config.json"
WEIGHTS_FILE = "plugins.safetensors"
WRAPPER_FILE = "pad_wrapper.py"

_OWN_SETTINGS = "textattack_pad"
"""The key in the `config.json` of a whole classifier that we saved."""
_USUAL_FILES = (
    *(CONFIG_FILE, WEIGHTS_FILE, WRAPPER_FILE, "README.md", *Serving.FILES),
    # What transformers writes for most classifiers:
    *("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("added_tokens.json", "vocab.txt", "vocab.json", "merges.txt", "spiece.model", "spm.model"),
    *("sentencepiece.bpe.model", "chat_template.jinja"),
)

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
    serving: Serving
    retrained: BaseReference | None
    """The whole classifier in the folder, if the defence changed the base's weights."""

    def fill(self, plugins: Mapping[str, Tensor]) -> None:
        if {name: w.shape for name, w in plugins.items()} != {name: w.shape for name, w in self.weights.items()}:
            raise _damaged(self.location, f"{WEIGHTS_FILE} doesn't have the shapes that {CONFIG_FILE} describes")
        for name, weight in plugins.items():
            weight.copy_(self.weights[name])


def _damaged(location: str | Path, cause: str) -> ModelError:
    return ModelError(f"The model folder {location} is damaged: {cause}. Copy it again, or train it again.")


def is_defended(location: str | Path) -> bool:
    return (Path(location) / WEIGHTS_FILE).exists() or find_file(location, CONFIG_FILE) is not None


def read(location: str | Path) -> SavedModel:
    """Read the JSON and safetensors files. No code in the folder is run."""

    def path_of(name: str) -> Path:
        if path := find_file(location, name):
            return path
        raise _damaged(location, f"it has no {name}")

    try:
        stored = json.loads(path_of(CONFIG_FILE).read_text(encoding="utf-8"))
        if stored["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{location} has format version {stored['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade textattack-pad."
            )
        content = _from_version_1(stored) if stored["format_version"] == 1 else stored
        config, base = PADConfig(**content["ensemble"]), BaseReference(**content["base"])
        retrained = content["retrained"] and BaseReference(str(location), None, **content["retrained"])
        weights, files = load_file(path_of(WEIGHTS_FILE)), [WEIGHTS_FILE, *content["serving"]["files"]]
        if stored["checksum"] != _checksum(stored, map(path_of, files)):
            raise _damaged(location, "its files or settings changed after they were saved")
        serving = Serving.read(content["serving"], path_of)
        return SavedModel(
            str(location), content["kind"], config, base, content["training"], weights, serving, retrained
        )
    except SafetensorError as error:
        raise _damaged(location, f"{WEIGHTS_FILE} is unreadable ({first_line(error)})") from error
    except (ValueError, KeyError, TypeError, SettingError) as error:
        raise _damaged(location, f"{CONFIG_FILE} is unreadable ({error!r})") from error


def _from_version_1(content: Mapping[str, Any]) -> dict[str, Any]:
    """It knew no tokenizer's fingerprint, and served a model with a repair or without one."""
    serving = Serving(windows=content["repair"]).record() | {"files": [REPAIR_FILE] if content["repair"] else []}
    kind = "narrow-shield" if content["kind"] == "shield" else content["kind"]
    retrained = content["retrained"] and {"fingerprint": content["retrained"]}
    return {**content, "kind": kind, "serving": serving, "retrained": retrained}


def _checksum(content: Mapping[str, Any], files: Iterable[Path]) -> str:
    """Covers all that decides the model's answers, but not `base.name`, which users may have to correct."""
    settings = [content[name] for name in ("kind", "ensemble", "serving") if name in content]
    digest = xxhash.xxh3_128(json.dumps(settings, sort_keys=True).encode())
    for path in files:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def write(folder: Path, saved: SavedModel) -> None:
    save_file({name: weight.cpu().contiguous() for name, weight in saved.weights.items()}, folder / WEIGHTS_FILE)
    whole, serving = saved.retrained, saved.serving.save(folder)
    content = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "kind": saved.kind,
        "base": asdict(saved.base),
        "ensemble": asdict(saved.config),
        "serving": serving,
        "retrained": whole and {"fingerprint": whole.fingerprint, "tokenizer": whole.tokenizer},
        "training": saved.training,
    }
    content["checksum"] = _checksum(content, [folder / name for name in (WEIGHTS_FILE, *serving["files"])])
    write_json(folder / CONFIG_FILE, content)
    (folder / "README.md").write_text(_model_card(saved), encoding="utf-8")


def write_whole(folder: Path, model: Any, tokenizer: Any, serving: Serving | None = None) -> None:
    """Write an ordinary Hugging Face classifier. Its config lists its files, and keeps `catch` and `threshold`.

    Without `serving`, it is the retrained part of a hardened model.
    """
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    for file in (folder / "config.json", folder / "tokenizer_config.json"):
        content = _without_paths(json.loads(file.read_text(encoding="utf-8")))
        if file.name == "config.json":
            content[_OWN_SETTINGS] = {"files": sorted(entry.name for entry in folder.iterdir())}
            own = {"catch": serving.catch, "threshold": dict(serving.threshold)} if serving else {"hardened": True}
            content[_OWN_SETTINGS] |= own
        write_json(file, content)


def _without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    """Some tokenizers and composite configs note the files that they were read from."""
    return {
        name: _without_paths(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if not (name.endswith(("_file", "name_or_path", "cache_dir")) and isinstance(value, str))
    }


def plain_serving(config: Any) -> Serving:
    """What `write_whole` kept in a classifier's config."""
    own = getattr(config, _OWN_SETTINGS, {})
    if own.get("hardened"):
        raise _damaged(config.name_or_path, f"it has no {CONFIG_FILE}")
    return Serving(catch=own.get("catch"), threshold=own.get("threshold", {}))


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


def claim_model_folder(
    folder: Path, overwrite: bool, inputs: Iterable[object] = (), processes: Processes | None = None
) -> AbstractContextManager[Output]:
    """Hold a folder that is new, or that has nothing but a model of ours which may be replaced."""
    listed: list[str] = []
    with suppress(OSError, ValueError, LookupError, TypeError):
        listed += json.loads((folder / "config.json").read_bytes())[_OWN_SETTINGS]["files"]
    return claim(folder, FolderKind("a model", WRAPPER_FILE, (*_USUAL_FILES, *listed)), inputs, overwrite, processes)


@contextmanager
def new_folder(folder: Path, overwrite: bool, base: str) -> Iterator[Path]:
    """Yield a draft that becomes `folder` once it is complete. It never replaces `base`."""
    with claim_model_folder(folder, overwrite, [base]) as output, output.draft() as draft:
        (draft / WRAPPER_FILE).write_text(_WRAPPER, encoding="utf-8")
        yield draft
