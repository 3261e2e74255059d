"""The PAD ensemble: plugins, diversity, voting, saved folders and fast inference."""
