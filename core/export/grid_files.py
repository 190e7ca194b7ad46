"""The bytes of NTv2, GTX and geodetic GeoTIFF files. Values come as rows from the south-west."""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..numerics import Array
from ..systems import System
from .lattice import Lattice
from .subgrids import Patch

_GTX_EMPTY = np.float32(-88.8888)
_TIFF_EMPTY = -32768
_TIFF_TYPES = {"s": 2, "H": 3, "I": 4, "d": 12}
# PROJ keeps twelve strips unpacked. So a lone grid has few, and with sub-grids they are small.
_STRIPS, _SMALL_STRIP = 4, 2048

_Tags = Mapping[int, tuple[str, Any]]


def ntv2(patches: Sequence[Patch], source: System, target: System) -> bytes:
    """In arc-seconds, with longitudes positive to the west and each row running that way."""
    header: dict[str, str | float] = {
        "NUM_OREC": 11,
        "NUM_SREC": 11,
        "NUM_FILE": len(patches),
        "GS_TYPE": "SECONDS",
        "VERSION": "NTv2.0",
        "SYSTEM_F": source.name,
        "SYSTEM_T": target.name,
        **dict(zip(("MAJOR_F", "MINOR_F"), map(float, source.semi_axes))),
        **dict(zip(("MAJOR_T", "MINOR_T"), map(float, target.semi_axes))),
    }
    grids = (_ntv2_grid(index, patch) for index, patch in enumerate(patches))
    return b"".join([*map(_record, header, header.values()), *grids, _record("END", 0)])


def _ntv2_grid(index: int, patch: Patch) -> bytes:
    lattice = patch.lattice
    (west, south), (east, north) = lattice.corner * 3600, lattice.far_corner * 3600
    header: dict[str, str | float] = {
        "SUB_NAME": _name(index),
        "PARENT": "NONE" if patch.parent is None else _name(patch.parent),
        "CREATED": "",
        "UPDATED": "",
        "S_LAT": round(south, 9),
        "N_LAT": round(north, 9),
        "E_LONG": round(-east, 9),
        "W_LONG": round(-west, 9),
        "LAT_INC": float(f"{lattice.step[1] * 3600:.14g}"),
        "LONG_INC": float(f"{lattice.step[0] * 3600:.14g}"),
        "GS_COUNT": int(lattice.counts.prod()),
    }
    nodes = np.full((*patch.values.shape[:2], 4), -1, dtype="<f4")  # -1: no accuracy is stated
    nodes[:, ::-1, :2] = patch.values[..., ::-1] * [3600, -3600]
    return b"".join([*map(_record, header, header.values()), nodes.tobytes()])


def _name(index: int) -> str:
    return f"SUB{index}" if index else "DATUMFIT"


def _record(key: str, value: str | float) -> bytes:
    if isinstance(value, str):
        packed = re.sub(r"[^\w.]", "", value, flags=re.ASCII)[:8].ljust(8).encode()
    else:
        packed = struct.pack("<i4x" if isinstance(value, int) else "<d", value)
    return key.ljust(8).encode() + packed


def gtx(lattice: Lattice, metres: Array) -> bytes:
    header = struct.pack(">4d2i", *lattice.corner[::-1], *lattice.step[::-1], *lattice.counts[::-1])
    values = metres.astype(np.float32)
    values[values == _GTX_EMPTY] += 1e-5  # a real value must not read as the mark of none
    return header + np.where(np.isnan(values), _GTX_EMPTY, values).astype(">f4").tobytes()


def geotiff(patches: Sequence[Patch], source: System, about: str) -> bytes:
    """Of shifts in degrees, or of heights. Written here so that the core needs no GDAL."""
    content, link = bytearray(b"II*\0\0\0\0\0"), 4
    for index, patch in enumerate(patches):
        rows, columns, count = patch.values.shape
        height = (
            -(-rows // _STRIPS) if len(patches) == 1 else min(-(-_SMALL_STRIP // columns), rows)
        )
        values = patch.values[::-1, :, ::-1] * (3600 if count == 2 else 1)
        planes = np.nan_to_num(values, nan=_TIFF_EMPTY).transpose(2, 0, 1)
        strips = [_packed(p[top : top + height]) for p in planes for top in range(0, rows, height)]
        sizes = [len(strip) for strip in strips]
        layout: _Tags = {
            270: ("s", "" if index else about),
            273: ("I", np.cumsum([len(content), *sizes[:-1]])),
            278: ("I", [height]),
            279: ("I", sizes),
            42112: ("s", _metadata(index, patch)),
        }
        content += b"".join(strips) + bytes(sum(sizes) % 2)
        link = _add_directory(content, link, {**_tags(patch, patches[0], source), **layout})
    return bytes(content)


def _tags(patch: Patch, whole: Patch, source: System) -> _Tags:
    (rows, columns, count), lattice = patch.values.shape, patch.lattice
    # A few micrometres a level, or rounding could put a sub-grid's edge outside its parent's.
    inset = 1e-11 * np.log2(whole.lattice.step / lattice.step)
    west, north = lattice.corner[0] + inset[0], lattice.far_corner[1] - inset[1]
    # Geographic, pixel is point, a user-defined datum in degrees on the source's ellipsoid.
    keys = [(1024, 0, 1, 2), (1025, 0, 1, 2), (2048, 0, 1, 32767), (2050, 0, 1, 32767)]
    keys += [(2054, 0, 1, 9102), (2056, 0, 1, 32767), (2057, 34736, 1, 0), (2058, 34736, 1, 1)]
    return {
        256: ("I", [columns]),
        257: ("I", [rows]),
        258: ("H", [32] * count),
        259: ("H", [8]),  # deflate
        262: ("H", [1]),
        277: ("H", [count]),
        284: ("H", [2]),  # band by band
        317: ("H", [3]),  # the floating-point predictor
        338: ("H", [0] * (count - 1)),
        339: ("H", [3] * count),
        33550: ("d", [*(lattice.step - 2 * inset / (lattice.counts - 1)), 0]),
        33922: ("d", [0, 0, 0, west, north, 0]),
        34735: ("H", [1, 1, 1, len(keys), *(word for key in keys for word in key)]),
        34736: ("d", source.semi_axes),
        42113: ("s", str(_TIFF_EMPTY) * bool(np.isnan(patch.values).any())),
    }


def _metadata(index: int, patch: Patch) -> str:
    kind, bands = "VERTICAL_OFFSET_GEOGRAPHIC_TO_VERTICAL", {"geoid_undulation": "metre"}
    if patch.values.shape[2] == 2:
        kind = "HORIZONTAL_OFFSET"
        bands = {"latitude_offset": "arc-second", "longitude_offset": "arc-second"}
    items = {'"TYPE"': kind, '"grid_name"': _name(index)}
    if patch.parent is not None:
        items['"parent_grid_name"'] = _name(patch.parent)
    for sample, (name, unit) in enumerate(bands.items()):
        items[f'"DESCRIPTION" sample="{sample}" role="description"'] = name
        items[f'"UNITTYPE" sample="{sample}" role="unittype"'] = unit
        if name == "longitude_offset":
            items[f'"positive_value" sample="{sample}"'] = "east"
    texts = (f"<Item name={name}>{value}</Item>" for name, value in items.items())
    return "<GDALMetadata>{}</GDALMetadata>".format("".join(texts))


def _add_directory(content: bytearray, link: int, tags: _Tags) -> int:
    """Points the offset at `link` to it, and returns the place of its own link to the next."""
    entries = b""
    for tag, (code, values) in sorted(tags.items()):
        if not len(values):
            continue
        data = values.encode() + b"\0" if code == "s" else np.array(values, f"<{code}").tobytes()
        entries += struct.pack("<HHI", tag, _TIFF_TYPES[code], len(data) // struct.calcsize(code))
        entries += struct.pack("<I", len(content)) if len(data) > 4 else data.ljust(4, b"\0")
        content += data + bytes(len(data) % 2) if len(data) > 4 else b""
    struct.pack_into("<I", content, link, len(content))
    content += struct.pack("<H", len(entries) // 12) + entries + bytes(4)
    return len(content) - 4


def _packed(rows: Array) -> bytes:
    """Each row's bytes by significance, then as differences: smooth values shrink severalfold."""
    octets = np.ascontiguousarray(rows, dtype=">f4").view(np.uint8).reshape(len(rows), -1, 4)
    lines = octets.transpose(0, 2, 1).reshape(len(rows), -1)
    return zlib.compress(np.diff(lines, prepend=np.uint8(0)).tobytes(), 3)
