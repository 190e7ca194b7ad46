"""Lines for PROJ's and GDAL's programs, ready to paste into this computer's shell."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..model import Model
from .operation import Operation
from .wkt import in_authority_order


def command_lines(
    model: Model, operation: Operation, paths: Mapping[str, Path], source: str, target: str
) -> dict[str, str]:
    """`source` and `target` name the CRSs: a code, or the path of a WKT file."""
    flat = ["-z", "0"] * (model.job == "horizontal")
    decimals = "10" if model.target_system.kind == "geographic" else "4"
    # cct wants each word by itself, and GDAL the string whole, in the CRSs' own axis order.
    gdal = ["-s_srs", source, "-t_srs", target]
    gdal += ["-ct", in_authority_order(model, operation).text(paths)]
    commands = {
        "cct": ["-d", decimals, *flat, "-t", "0", *operation.words(paths), "input.txt"],
        "ogr2ogr": [*gdal, "output.gpkg", "input.gpkg"],
    }
    if model.job == "height":
        # gdalwarp adds the pipeline's shift at height 0, which is right in metres alone.
        if model.source_system.height_unit == model.target_system.height_unit == 1:
            commands["gdalwarp"] = ["-vshift", "-ot", "Float32", *gdal, "input.tif", "output.tif"]
    elif "geocentric" not in (model.source_system.kind, model.target_system.kind):
        # By default gdalwarp approximates to an eighth of a pixel.
        commands["gdalwarp"] = ["-novshift", "-et", "0", *gdal, "input.tif", "output.tif"]
    return {name: shell_line([name, *words]) for name, words in commands.items()}


def shell_line(words: Sequence[str], windows: bool = os.name == "nt") -> str:
    if not windows:
        return shlex.join(words)
    # A doubled quote, unlike an escaped one, keeps cmd.exe within the string too.
    return " ".join(
        word if re.fullmatch(r"[\w+=.:/-]+", word) else '"{}"'.format(word.replace('"', '""'))
        for word in words
    )
