"""Hugging Face classifiers as torch modules: loading them, their families, and views with plugins."""
