"""Prints the table in docs/exports.md: `./run python tests/core/export/measure_accuracy.py`.

Each export's pipeline is run by PROJ alone, at the check points and at its own proving places.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import export_models as models
import numpy as np

from datumfit.core.export import export
from datumfit.core.export.formats import FORMATS, formats_for
from datumfit.core.numerics import rms

CASES = [
    *(("finland", m) for m in ("helmert", "polynomial", "collocation", "tin")),
    ("puerto_rico", "collocation"),
    ("colorado", "collocation"),
    ("colorado+geoid", "collocation"),
]


def main(cases):
    for name, method in cases:
        model = models.colorado_on_its_geoid(method) if "+" in name else models.model(name, method)
        checks = model.points.source[np.array(model.points.roles) == "check"]
        for format in formats_for(model):
            with tempfile.TemporaryDirectory(suffix="测量 Ölçü") as folder:
                result = export(model, format, Path(folder) / f"a{FORMATS[format].suffix}")
                misses = models.misses(model, result.pipeline, checks)
                size = sum(path.stat().st_size for path in result.files) / 1e6
            figures = (result.rms, result.worst, rms(misses), misses.max())
            cells = " | ".join(f"{1000 * metres:.3f}" for metres in figures)
            print(f"| {name} | {method} | {format} | {cells} | {size:.1f} |", flush=True)


if __name__ == "__main__":
    main([case.split(":") for case in sys.argv[1:]] or CASES)
