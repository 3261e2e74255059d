"""Harden a Hugging Face text classifier against adversarial text, and measure how robust it is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from textattack_pad.analysis.attention import show_attention as show_attention
    from textattack_pad.analysis.likelihood.run import analyze_attacks as analyze_attacks
    from textattack_pad.analysis.likelihood.run import analyze_likelihood as analyze_likelihood
    from textattack_pad.analysis.likelihood.words import score_words as score_words
    from textattack_pad.attacks import build_attack as build_attack
    from textattack_pad.defenses.pad.model import PADEnsemble as PADEnsemble
    from textattack_pad.errors import PADError as PADError
    from textattack_pad.evaluation.run import evaluate as evaluate
    from textattack_pad.exporting.pipeline import pipeline as pipeline
    from textattack_pad.exporting.run import export as export
    from textattack_pad.loading import load as load
    from textattack_pad.models.classifier import Classifier as Classifier
    from textattack_pad.registry import register_attack as register_attack
    from textattack_pad.registry import register_defense as register_defense
    from textattack_pad.settings.common import PADConfig as PADConfig
    from textattack_pad.training.run import train as train
    from textattack_pad.training.trainer import PADTrainer as PADTrainer
    from textattack_pad.wrappers import PADModelWrapper as PADModelWrapper

# Exports are lazy because torch and textattack take seconds to import.
_MODULES = {
    "Classifier": "models.classifier",
    "PADConfig": "settings.common",
    "PADEnsemble": "defenses.pad.model",
    "PADError": "errors",
    "PADModelWrapper": "wrappers",
    "PADTrainer": "training.trainer",
    "analyze_attacks": "analysis.likelihood.run",
    "analyze_likelihood": "analysis.likelihood.run",
    "build_attack": "attacks",
    "evaluate": "evaluation.run",
    "export": "exporting.run",
    "load": "loading",
    "pipeline": "exporting.pipeline",
    "register_attack": "registry",
    "register_defense": "registry",
    "score_words": "analysis.likelihood.words",
    "show_attention": "analysis.attention",
    "train": "training.run",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
