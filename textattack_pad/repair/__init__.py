"""The input repair of `pad-plus`: folding look-alike characters and correcting misspelt English words."""

from textattack_pad.repair.repairer import Change, Repairer

__all__ = ["Change", "Repairer"]
