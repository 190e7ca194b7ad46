"""DatumFit: fit, prove and apply coordinate transformations."""

from __future__ import annotations

import sys
from typing import Any

# On a reload or an upgrade QGIS forgets only the modules that an import statement loaded. The rest,
# such as each method's code, would stay as they were and no longer match the new ones.
for _stale in [name for name in sys.modules if name.startswith(f"{__name__}.")]:
    del sys.modules[_stale]


def classFactory(iface: Any) -> Any:  # noqa: N802
    """QGIS's entry point. The import waits until here, so `datumfit.core` works without QGIS."""
    from .plugin import DatumFitPlugin

    return DatumFitPlugin(iface)
