"""The relation between a word's likelihood and the attention it pays itself (Ruscio, Maiorca and Silvestri, 2023)."""
