"""The charmer attack, for `textattack attack --attack-from-file`."""

from textattack_pad import stock


def attack(model_wrapper):
    return stock.attack("charmer", model_wrapper)
