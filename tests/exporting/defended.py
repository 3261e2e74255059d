"""A tiny classifier with every stage of the defence around it."""

import torch

from tests.tiny import WORDS, tiny_ensemble
from textattack_pad import load
from textattack_pad.models.serving import Calibration, Serving
from textattack_pad.repair import Repairer

DISGUISED = ["the fіlm was gооd", "a l o v e l y story", "very aw\u200bful cast", ". " * 200 + "a dull plot"]


def defended(family="bert", layer=2):
    torch.manual_seed(0)
    network = load(tiny_ensemble(family, layer=layer, adapter_rank=2))
    repairer = Repairer.fit([], WORDS)
    served = network.with_serving(Serving(repairer, None, "positive", {}, Calibration(0.8, (0.1, 0.0)), windows=True))
    ranked = sorted(served.probabilities(WORDS)[:, 1])
    return served.with_options(threshold=(ranked[9] + ranked[10]) / 2)  # so that both labels are common
