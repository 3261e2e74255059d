"""`pad-plus`, the default defence."""
