"""The ways to train. A new defence is one file and one row of `DEFENSES`."""

from textattack_pad.defenses.adv import AdversarialTraining
from textattack_pad.defenses.ascc import ASCC
from textattack_pad.defenses.defense import Defense
from textattack_pad.defenses.dne import DNE
from textattack_pad.defenses.none import FineTuning
from textattack_pad.defenses.pad import PAD
from textattack_pad.defenses.pad_plus import PADPlus
from textattack_pad.defenses.shield import Shield

DEFENSES: dict[str, type[Defense]] = {
    "pad-plus": PADPlus,
    "pad": PAD,
    "adv": AdversarialTraining,
    "ascc": ASCC,
    "dne": DNE,
    "shield": Shield,
    "none": FineTuning,
}
