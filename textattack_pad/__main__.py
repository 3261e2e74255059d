"""`python -m textattack_pad`, which is how `torchrun` and `accelerate launch` start the commands."""

from textattack_pad.cli import main

if __name__ == "__main__":
    main()
