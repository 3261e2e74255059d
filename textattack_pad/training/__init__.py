"""Training a defence."""
