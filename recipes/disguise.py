"""The disguise attack, for `textattack attack --attack-from-file`."""

from textattack_pad import stock


def attack(model_wrapper):
    return stock.attack("disguise", model_wrapper)
