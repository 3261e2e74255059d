"""The exported folder. docs/formats.md describes it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from hashlib import file_digest
from pathlib import Path
from typing import Any

import xxhash

from textattack_pad import __version__
from textattack_pad.errors import ModelError
from textattack_pad.models.head import Head
from textattack_pad.models.serving import Serving

FORMAT_VERSION = 1
CONFIG_FILE = "pad_export.json"
TOKENIZER_FILE = "tokenizer.json"
REQUIREMENTS_FILE = "requirements.txt"
GRAPH_FILES = {
    "fp32": ("network.onnx", "network.weights"),
    "int8": ("network-int8.onnx", "network-int8.weights"),
}
"""A graph and its weights in each precision. Every folder has the first, since int8 needs it for close calls."""
FILES = (
    *(CONFIG_FILE, TOKENIZER_FILE, REQUIREMENTS_FILE, "README.md", *Serving.FILES),
    *(name for names in GRAPH_FILES.values() for name in names),
)
"""All that a folder may hold."""


@dataclass(frozen=True)
class Tokenization:
    """What a transformers tokenizer knows beyond its `tokenizer.json`."""

    input_names: list[str]
    pad_id: int
    truncation_side: str
    split_special_tokens: bool


@dataclass(frozen=True)
class Network:
    """What a `Classifier` says about its network."""

    precision: str
    members: int
    serves: str
    max_length: int
    token_limit: int
    mask_token: str


@dataclass(frozen=True)
class Exported:
    head: Head
    network: Network
    tokenization: Tokenization
    serving: Serving


def is_exported(location: str | Path) -> bool:
    return any(Path(location, name).is_file() for name in (CONFIG_FILE, GRAPH_FILES["fp32"][1]))


def write(folder: Path, exported: Exported, source: str | None) -> None:
    """Complete a folder that has its graphs and its tokenizer."""
    model = {name: asdict(getattr(exported, name)) for name in ("head", "network", "tokenization")}
    model["serving"] = exported.serving.save(folder)
    content = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "source": source,
        "model": model,
        "checksum": _checksum(model, [folder / name for name in _files(model)]),
    }
    (folder / CONFIG_FILE).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def read(folder: Path) -> tuple[Exported, str]:
    """What the folder says, and the checksum of all that decides its answers. No code in the folder is run."""

    def path_of(name: str) -> Path:
        if name not in FILES or not (folder / name).is_file():
            raise _damaged(folder, f"it has no {name}")
        return folder / name

    try:
        content = json.loads(path_of(CONFIG_FILE).read_text(encoding="utf-8"))
        if content["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{folder} has export format {content['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade textattack-pad."
            )
        model = content["model"]
        if content["checksum"] != _checksum(model, map(path_of, _files(model))):
            raise _damaged(folder, "its files or settings changed after they were exported")
        head = Head(**model["head"] | {"outputs": tuple(model["head"]["outputs"])})
        network, tokenization = Network(**model["network"]), Tokenization(**model["tokenization"])
        return Exported(head, network, tokenization, Serving.read(model["serving"], path_of)), content["checksum"]
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, f"{CONFIG_FILE} is unreadable ({error!r})") from error


def precisions(precision: str) -> list[str]:
    """The graphs of a folder that is served in `precision`."""
    return sorted({"fp32", precision})


def _files(model: Mapping[str, Any]) -> list[str]:
    graphs = (name for precision in precisions(model["network"]["precision"]) for name in GRAPH_FILES[precision])
    return [TOKENIZER_FILE, *graphs, *model["serving"]["files"]]


def _checksum(model: Mapping[str, Any], files: Iterable[Path]) -> str:
    digest: Any = xxhash.xxh3_128(json.dumps(model, sort_keys=True).encode())
    for path in files:
        with path.open("rb") as file:
            file_digest(file, lambda: digest)
    return digest.hexdigest()


def _damaged(folder: Path, cause: str) -> ModelError:
    return ModelError(f"The exported folder {folder} is damaged: {cause}. Copy it again, or export it again.")
