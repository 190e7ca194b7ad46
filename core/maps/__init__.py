"""What the residual and surface maps show."""
