"""The bytes of NTv2, GTX and geodetic GeoTIFF files. Values come as rows from the south-west."""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from ..numerics import Array
from ..systems import System
from .lattice import Lattice

_GTX_EMPTY = np.float32(-88.8888)
_TIFF_EMPTY = -32768
_TIFF_TYPES = {"s": 2, "H": 3, "I": 4, "d": 12}
_STRIPS = 4  # to a band: PROJ keeps twelve unpacked, so scattered points unpack none twice


def ntv2(lattice: Lattice, degrees: Array, source: System, target: System) -> bytes:
    """In arc-seconds, with longitudes positive to the west and each row running that way."""
    (west, south), (east, north) = lattice.corner * 3600, lattice.far_corner * 3600
    header = {
        "NUM_OREC": 11,
        "NUM_SREC": 11,
        "NUM_FILE": 1,
        "GS_TYPE": "SECONDS",
        "VERSION": "NTv2.0",
        "SYSTEM_F": source.name,
        "SYSTEM_T": target.name,
        **dict(zip(("MAJOR_F", "MINOR_F"), map(float, source.semi_axes))),
        **dict(zip(("MAJOR_T", "MINOR_T"), map(float, target.semi_axes))),
        "SUB_NAME": "DATUMFIT",
        "PARENT": "NONE",
        "CREATED": "",
        "UPDATED": "",
        "S_LAT": round(south, 8),
        "N_LAT": round(north, 8),
        "E_LONG": round(-east, 8),
        "W_LONG": round(-west, 8),
        "LAT_INC": round(lattice.step[1] * 3600, 10),
        "LONG_INC": round(lattice.step[0] * 3600, 10),
        "GS_COUNT": int(lattice.counts.prod()),
    }
    nodes = np.full((*degrees.shape[:2], 4), -1, dtype="<f4")  # -1: no accuracy is stated
    nodes[:, ::-1, :2] = degrees[..., ::-1] * [3600, -3600]
    records = b"".join(_record(key, value) for key, value in header.items())
    return records + nodes.tobytes() + _record("END", 0)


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


def horizontal_geotiff(lattice: Lattice, degrees: Array, source: System, about: str) -> bytes:
    bands = [
        {"DESCRIPTION": "latitude_offset", "UNITTYPE": "arc-second"},
        {"DESCRIPTION": "longitude_offset", "UNITTYPE": "arc-second", "positive_value": "east"},
    ]
    return _geotiff(lattice, degrees[..., ::-1] * 3600, "HORIZONTAL_OFFSET", bands, source, about)


def vertical_geotiff(lattice: Lattice, metres: Array, source: System, about: str) -> bytes:
    bands = [{"DESCRIPTION": "geoid_undulation", "UNITTYPE": "metre"}]
    kind = "VERTICAL_OFFSET_GEOGRAPHIC_TO_VERTICAL"
    return _geotiff(lattice, metres[..., None], kind, bands, source, about)


def _geotiff(
    lattice: Lattice,
    values: Array,
    kind: str,
    bands: Sequence[Mapping[str, str]],
    source: System,
    about: str,
) -> bytes:
    """Written here, and not by GDAL, so that the core needs none. Each band has its own strips."""
    rows, columns, count = values.shape
    height = -(-rows // _STRIPS)
    planes = np.nan_to_num(values[::-1], nan=_TIFF_EMPTY).transpose(2, 0, 1)
    strips = [_packed(p[top : top + height]) for p in planes for top in range(0, rows, height)]
    sizes = [len(strip) for strip in strips]
    body = b"".join(strips).ljust(sum(sizes) + sum(sizes) % 2, b"\0")
    # Geographic, pixel is point, a user-defined datum in degrees on the source's ellipsoid.
    keys = [(1024, 0, 1, 2), (1025, 0, 1, 2), (2048, 0, 1, 32767), (2050, 0, 1, 32767)]
    keys += [(2054, 0, 1, 9102), (2056, 0, 1, 32767), (2057, 34736, 1, 0), (2058, 34736, 1, 1)]
    tags = {
        256: ("I", [columns]),
        257: ("I", [rows]),
        258: ("H", [32] * count),
        259: ("H", [8]),  # deflate
        262: ("H", [1]),
        270: ("s", about),
        273: ("I", np.cumsum([8, *sizes[:-1]])),
        277: ("H", [count]),
        278: ("I", [height]),
        279: ("I", sizes),
        284: ("H", [2]),  # band by band
        317: ("H", [3]),  # the floating-point predictor
        338: ("H", [0] * (count - 1)),
        339: ("H", [3] * count),
        33550: ("d", [*lattice.step, 0]),
        33922: ("d", [0, 0, 0, lattice.corner[0], lattice.far_corner[1], 0]),
        34735: ("H", [1, 1, 1, len(keys), *(word for key in keys for word in key)]),
        34736: ("d", source.semi_axes),
        42112: ("s", _metadata(kind, bands)),
        42113: ("s", str(_TIFF_EMPTY) * bool(np.isnan(values).any())),
    }
    start = 8 + len(body)
    return struct.pack("<2sHI", b"II", 42, start) + body + _directory(tags, start)


def _packed(rows: Array) -> bytes:
    """Each row's bytes by significance, then as differences: smooth values shrink severalfold."""
    octets = np.ascontiguousarray(rows, dtype=">f4").view(np.uint8).reshape(len(rows), -1, 4)
    lines = octets.transpose(0, 2, 1).reshape(len(rows), -1)
    return zlib.compress(np.diff(lines, prepend=np.uint8(0)).tobytes(), 3)


def _metadata(kind: str, bands: Sequence[Mapping[str, str]]) -> str:
    items = [f'<Item name="TYPE">{kind}</Item>']
    for sample, band in enumerate(bands):
        for name, value in band.items():
            role = f' role="{name.lower()}"' if name.isupper() else ""
            items.append(f'<Item name="{name}" sample="{sample}"{role}>{value}</Item>')
    return "<GDALMetadata>{}</GDALMetadata>".format("".join(items))


def _directory(tags: Mapping[int, tuple], start: int) -> bytes:
    tags = {tag: entry for tag, entry in tags.items() if len(entry[1])}
    entries, overflow = struct.pack("<H", len(tags)), b""
    for tag, (code, values) in tags.items():
        if code == "s":
            data = values.encode() + b"\0"
        else:
            data = struct.pack(f"<{len(values)}{code}", *values)
        entries += struct.pack("<HHI", tag, _TIFF_TYPES[code], len(data) // struct.calcsize(code))
        if len(data) > 4:
            offset = start + 6 + 12 * len(tags) + len(overflow)
            overflow, data = overflow + data + b"\0" * (len(data) % 2), struct.pack("<I", offset)
        entries += data.ljust(4, b"\0")
    return entries + bytes(4) + overflow
