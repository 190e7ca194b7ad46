"""Collocation, spline and TIN."""
