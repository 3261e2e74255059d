"""The DNE baseline: its random model and its loss."""
