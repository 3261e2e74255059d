"""The options of each job, with their defaults and checks. Standard library only."""
