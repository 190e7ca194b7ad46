"""DatumFit: fit, prove and apply coordinate transformations."""

from __future__ import annotations

from typing import Any


def classFactory(iface: Any) -> Any:  # noqa: N802
    """QGIS's entry point. The import waits until here, so `datumfit.core` works without QGIS."""
    from .plugin import DatumFitPlugin

    return DatumFitPlugin(iface)
