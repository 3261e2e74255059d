"""The options of `evaluate`."""

EVALUATION_ROWS = 100
DEFAULT_JUDGE = "cross-encoder/nli-deberta-v3-small"
NO_JUDGE = "none"
GATE_EXIT_CODE = 3
"""Of a run that misses `--fail-under`. Errors exit with 1, and wrong usage with 2."""

DEFAULT_ATTACKS = ("textfooler", "charmer", "disguise", "padding")
"""One for each kind of change: words, single characters, spelling tricks and added text."""
UNTRAINED_ATTACKS = ("unlisted", "bert-attack")
"""Join the default ones for a model with certificates, to show word swaps that it wasn't trained on."""


def clean_row_count(attacked: int) -> int:
    """Clean rows cost one query each, so the clean figures can rest on many more rows than are attacked."""
    return max(attacked, min(2000, 50 * attacked))
