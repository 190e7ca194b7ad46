"""Points from layers, and layers from point files."""
