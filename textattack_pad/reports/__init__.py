"""Pages and plots, drawn from result records alone."""
