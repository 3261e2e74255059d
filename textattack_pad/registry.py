"""The attacks and defences by name. A built-in one is a file and a row here.

Others are added with `register_attack` and `register_defense`, or by an installed package through the entry point
groups `textattack_pad.attacks` and `textattack_pad.defenses`.
"""

from collections.abc import Iterator, MutableMapping
from functools import cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from textattack_pad.errors import SettingError, first_line


class Registry(MutableMapping[str, Any]):
    """Classes by name. A row may be `"module:Class"`, which is imported on first use, so listing names is quick."""

    def __init__(self, group: str, built_in: dict[str, str]) -> None:
        self._group, self._built_in = group, built_in

    @cached_property
    def _rows(self) -> dict[str, Any]:
        installed = {entry.name: entry.value for entry in entry_points(group=self._group)}
        return self._built_in | {name: row for name, row in installed.items() if name not in self._built_in}

    def __getitem__(self, name: str) -> Any:
        row = self._rows[name]
        try:
            return resolve_name(row) if isinstance(row, str) else row
        except (ImportError, AttributeError) as error:
            raise SettingError(f"Can't import {row} for {name!r}: {first_line(error)}. Check its package.") from error

    def __setitem__(self, name: str, row: Any) -> None:
        if name in self._built_in:
            raise SettingError(f"{name!r} is built in, and results under that name must mean it. Choose another name.")
        self._rows[name] = row

    def __delitem__(self, name: str) -> None:
        del self._rows[name]

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


ATTACKS = Registry(
    "textattack_pad.attacks",
    {
        "viper": "textattack_pad.attacks.viper:Viper",
        "deepwordbug": "textattack_pad.attacks.deepwordbug:DeepWordBug",
        "textfooler": "textattack_pad.attacks.textfooler:TextFooler",
        "bert-attack": "textattack_pad.attacks.bert_attack:BERTAttack",
        "scpn": "textattack_pad.attacks.scpn:SCPNStyle",
        "hard-label": "textattack_pad.attacks.hard_label:HardLabel",
        "unlisted": "textattack_pad.attacks.unlisted:Unlisted",
        "charmer": "textattack_pad.attacks.charmer:Charmer",
        "disguise": "textattack_pad.attacks.disguise:Disguise",
        "padding": "textattack_pad.attacks.padding:Padding",
    },
)

DEFENSES = Registry(
    "textattack_pad.defenses",
    {
        "pad-plus": "textattack_pad.defenses.pad_plus.defense:PADPlus",
        "pad": "textattack_pad.defenses.pad.defense:PAD",
        "adv": "textattack_pad.defenses.adv:AdversarialTraining",
        "ascc": "textattack_pad.defenses.ascc:ASCC",
        "dne": "textattack_pad.defenses.dne.defense:DNE",
        "shield": "textattack_pad.defenses.shield.defense:Shield",
        "none": "textattack_pad.defenses.none:FineTuning",
    },
)

MODEL_KINDS = Registry(
    "textattack_pad.models",
    {
        "ensemble": "textattack_pad.defenses.pad.model:PADEnsemble",
        "retrained": "textattack_pad.networks.defended_model:RetrainedModel",
        "dne": "textattack_pad.defenses.dne.model:DNEModel",
        "shield": "textattack_pad.defenses.shield.model:ShieldModel",
        "narrow-shield": "textattack_pad.defenses.shield.model:NarrowShieldModel",
    },
)
"""The module class behind each `kind` of saved folder."""


def register_attack(name: str, recipe: type) -> None:
    """Make a recipe class, ours or TextAttack's, available by name to `evaluate`, `build_attack` and `adv`."""
    ATTACKS[name] = recipe


def register_defense(name: str, defense: Any) -> None:
    """Make a `Defense` subclass available by name to `train`, and the folders that it saves to `load`."""
    DEFENSES[name] = defense
    if defense.model_class.kind not in MODEL_KINDS:
        MODEL_KINDS[defense.model_class.kind] = defense.model_class
