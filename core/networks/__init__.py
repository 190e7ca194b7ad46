"""The neural networks of the five papers."""
