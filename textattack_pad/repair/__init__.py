"""The input repair of `pad-plus`: folding look-alike characters and correcting misspelt English words."""

from textattack_pad.repair.changes import Change
from textattack_pad.repair.repairer import Repairer

__all__ = ["Change", "Repairer"]
