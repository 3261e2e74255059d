"""Shipping a model: as a folder that needs no torch, or as a transformers pipeline."""
