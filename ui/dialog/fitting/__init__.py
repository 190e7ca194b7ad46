"""The fit dialog."""
