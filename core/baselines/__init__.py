"""Least-squares baselines with named parameters."""
