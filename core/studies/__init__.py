"""The five papers' experiments, run on any points."""
