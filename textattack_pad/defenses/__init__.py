"""The ways to train, each in a file or folder of its own. `textattack_pad.registry` lists them."""
