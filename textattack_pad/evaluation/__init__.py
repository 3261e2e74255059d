"""Measuring robustness as the worst case over the views that an attacker can take."""
