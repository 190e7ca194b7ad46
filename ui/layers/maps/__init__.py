"""The result layers and surface maps, with their styles."""
