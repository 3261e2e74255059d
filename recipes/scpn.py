"""The scpn attack, for `textattack attack --attack-from-file`."""

from textattack_pad import stock


def attack(model_wrapper):
    return stock.attack("scpn", model_wrapper)
