"""The SHIELD baseline: its gated experts and their loss."""
