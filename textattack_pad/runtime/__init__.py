"""Running torch networks quickly: packed inference, kernels and precision."""
