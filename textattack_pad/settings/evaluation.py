"""The options of `evaluate`."""

EVALUATION_ROWS = 100
