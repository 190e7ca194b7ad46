"""Applies a model to geometries and pixels."""
