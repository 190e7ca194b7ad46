"""Layers to arrays and back, and their styles."""
