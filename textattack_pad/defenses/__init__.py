"""The ways to train. A new defence is one file and one row of `DEFENSES`."""

from textattack_pad.defenses.defense import Defense
from textattack_pad.defenses.none import FineTuning
from textattack_pad.defenses.pad import PAD
from textattack_pad.defenses.pad_plus import PADPlus

DEFENSES: dict[str, type[Defense]] = {"pad-plus": PADPlus, "pad": PAD, "none": FineTuning}
