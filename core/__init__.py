"""DatumFit without QGIS: fit, prove and apply transformations.

The public names load on first use, so that QGIS starts without importing scipy.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from .errors import DatumFitError

if TYPE_CHECKING:
    from .fitting import compare, fit, refit, with_method
    from .model import Model, load_model
    from .points import CommonPoints
    from .results import Fit, load_fit

_MODULES = {
    "CommonPoints": "points",
    "Fit": "results",
    "Model": "model",
    "compare": "fitting",
    "fit": "fitting",
    "load_fit": "results",
    "load_model": "model",
    "refit": "fitting",
    "with_method": "fitting",
}

__all__ = [
    "CommonPoints",
    "DatumFitError",
    "Fit",
    "Model",
    "compare",
    "fit",
    "load_fit",
    "load_model",
    "refit",
    "with_method",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
