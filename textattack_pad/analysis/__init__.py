"""Looking inside models: attention by head, and how it relates to likelihood. `reports` draws the results."""
