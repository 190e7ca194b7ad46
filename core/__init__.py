"""The mathematics of DatumFit."""
