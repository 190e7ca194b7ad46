"""Transforms vector and raster layers."""
