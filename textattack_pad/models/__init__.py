"""The classifier interface, the decision rule, and adapters for outside models. Nothing here imports torch."""
