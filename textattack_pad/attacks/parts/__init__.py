"""The texts, constraints, searches and helper models that the recipes share."""
