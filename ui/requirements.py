"""The Python packages that some QGIS builds lack."""

from __future__ import annotations

from importlib.util import find_spec

from .translation import tr


def missing_packages_text() -> str:
    """What is missing and how to get it; empty where nothing is. Imports none of them."""
    missing = [name for name in ("numpy", "scipy", "pyproj") if find_spec(name) is None]
    if not missing:
        return ""
    return tr(
        "DatumFit needs Python packages that this QGIS lacks: {names}.\n\n"
        "Debian or Ubuntu: sudo apt install {debian}\n"
        "Windows: tick {debian} in the OSGeo4W setup\n"
        "conda: conda install -c conda-forge {plain}\n"
        "Flatpak: flatpak run --command=pip3 org.qgis.qgis install --user {plain}\n"
        "Others: python -m pip install {plain}, with QGIS's own Python\n\n"
        "Then restart QGIS."
    ).format(
        names=", ".join(missing),
        debian=" ".join(f"python3-{name}" for name in missing),
        plain=" ".join(missing),
    )
