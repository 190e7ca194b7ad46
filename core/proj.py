"""The one module that touches pyproj. Only plain data leaves it.

pyproj 3.7.0 to 3.7.2 frees its context when a Qt pool thread leaves Python, which kills QGIS in the
next background task. So every call runs on one thread that Python started.
"""

from __future__ import annotations

import functools
import os
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pyproj
from pyproj.crs.coordinate_operation import TransverseMercatorConversion
from pyproj.exceptions import CRSError, ProjError

from .errors import InputError
from .numerics import Array

Result = TypeVar("Result")

_workers: dict[int, ThreadPoolExecutor] = {}  # by process: a fork inherits no thread
_starting = threading.Lock()
_THREAD_NAME = "datumfit-proj"


def on_proj_thread(function: Callable[..., Result]) -> Callable[..., Result]:
    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Result:
        if threading.current_thread().name.startswith(_THREAD_NAME):
            return function(*arguments, **keywords)
        with _starting:
            if os.getpid() not in _workers:
                _workers[os.getpid()] = ThreadPoolExecutor(1, _THREAD_NAME)
            answer = _workers[os.getpid()].submit(function, *arguments, **keywords)
        return answer.result()

    return call


def shut_down() -> None:
    """Ends the thread, as the plugin unloads. A later call starts another."""
    with _starting:
        worker = _workers.pop(os.getpid(), None)
    if worker is not None:
        worker.submit(_transformer.cache_clear)
        worker.shutdown()


@functools.lru_cache(maxsize=32)
def _transformer(pipeline: str) -> pyproj.Transformer:
    return pyproj.Transformer.from_pipeline(pipeline)


@on_proj_thread
def run(pipeline: str, coordinates: Array, inverse: bool = False, cached: bool = True) -> Array:
    """Coordinates, (n, 2) or (n, 3), through a PROJ string. A point that fails comes back infinite.

    A pipeline that reads a file is run with `cached=False`, to read it anew and close it.
    """
    try:
        transformer = (_transformer if cached else _transformer.__wrapped__)(pipeline)
        # pyproj takes an array of one for a scalar.
        columns = coordinates.T.tolist() if len(coordinates) == 1 else coordinates.T
        way: dict[str, Any] = {"direction": "INVERSE" if inverse else "FORWARD"}
        return np.column_stack(transformer.transform(*columns, **way))
    except ProjError as error:
        problem = str(error)
    raise InputError(f"PROJ refused the operation: {problem}")


@on_proj_thread
def describe(crs: Any) -> dict[str, Any]:
    """The fields of a `System` for anything that `pyproj.CRS` takes."""
    try:
        return _describe(pyproj.CRS(crs))
    except CRSError as error:
        problem = str(error)[:300]
    raise InputError(f"That is not a CRS that PROJ knows: {problem}")


def _describe(whole: pyproj.CRS) -> dict[str, Any]:
    crs, axes = _horizontal(whole), whole.axis_info
    if crs.is_vertical or len(axes) < 2:
        raise InputError(f"{whole.name} has no horizontal axes. Give the CRS of the positions.")
    if len(axes) > 2 and axes[2].direction == "down":
        raise InputError(f"{whole.name} counts depths. DatumFit needs heights, positive upward.")
    shape, steps = crs.ellipsoid, _steps(crs)
    kind = "geographic" if crs.is_geographic else "geocentric" if crs.is_geocentric else "projected"
    if steps is None and kind != "projected":
        raise InputError(f"PROJ can't work out positions in {whole.name}.")
    code = whole.to_json_dict().get("id")
    return {
        "wkt": whole.to_wkt(),
        "name": whole.name,
        "code": f"{code['authority']}:{code['code']}" if code else "",
        "kind": "local" if steps is None else kind,
        "steps": steps or (),
        "semi_axes": (shape.semi_major_metre, shape.semi_minor_metre) if shape else (0.0, 0.0),
        "unit": axes[0].unit_conversion_factor,
        "height_unit": axes[2].unit_conversion_factor if len(axes) > 2 else 1.0,
        "left_handed": (axes[0].direction, axes[1].direction)
        in (("south", "west"), ("west", "north"), ("east", "south")),
    }


def _horizontal(crs: pyproj.CRS) -> pyproj.CRS:
    """The CRS without its vertical part, and without the datum shift that may be bound to it."""
    if crs.is_bound and crs.source_crs is not None:
        return _horizontal(crs.source_crs)
    if crs.is_compound:
        return _horizontal(crs.sub_crs_list[0])
    if len(crs.axis_info) == 3 and (crs.is_geographic or crs.is_projected):
        data = crs.to_json_dict()
        for part in (data, data.get("base_crs", {})):
            part.pop("id", None)
            del part.get("coordinate_system", {}).get("axis", [])[2:]
        return pyproj.CRS.from_json_dict(data)
    return crs


def _steps(crs: pyproj.CRS) -> tuple[str, ...] | None:
    """From Greenwich degrees on the CRS's own ellipsoid to its x, y. None for a local grid."""
    shape = crs.ellipsoid
    if shape is None or crs.to_json_dict()["type"] == "DerivedProjectedCRS":
        return None
    # A datum with no name has no published shift, so only the map projection is left.
    degrees = f"+proj=longlat +a={shape.semi_major_metre!r} +b={shape.semi_minor_metre!r}"
    try:
        definition = pyproj.Transformer.from_crs(degrees, crs, always_xy=True).definition
    except ProjError:
        return None
    steps = (step.strip() for step in definition.replace("proj=pipeline", "").split("step "))
    return tuple(step for step in steps if step and not step.startswith("proj=noop"))


@on_proj_thread
def same_datum(first_wkt: str, second_wkt: str) -> bool:
    """Whether a map projection alone leads from one CRS to the other."""
    first, second = (_horizontal(pyproj.CRS.from_wkt(wkt)) for wkt in (first_wkt, second_wkt))
    if first.equals(second, ignore_axis_order=True):
        return True
    if first.datum is None or second.datum is None or first.ellipsoid != second.ellipsoid:
        return False
    names = [
        crs.datum.name.lower().replace(" ensemble", "") for crs in (first, second) if crs.datum
    ]
    unnamed = any(word in name for name in names for word in ("unknown", "not specified"))
    if not unnamed:
        return names[0] == names[1] or first.datum == second.datum
    # A Shapefile respells the name of a custom CRS's datum.
    bare = {re.sub(r"^d_|[\W_]", "", name) for name in names}
    return len(bare) == 1 and first.is_projected and _steps(first) == _steps(second)


@on_proj_thread
def run_between(source: str, target: str, coordinates: Array) -> Array:
    """As `run`, in x, y order, by the operation that PROJ itself finds between two CRSs."""
    try:
        transformer = pyproj.Transformer.from_crs(source, target, always_xy=True)
        return np.column_stack(transformer.transform(*coordinates.T))
    except (CRSError, ProjError) as error:
        problem = str(error)[-300:]
    raise InputError(f"PROJ refused the CRS: {problem}")


@on_proj_thread
def is_north_first(wkt: str) -> bool:
    """Whether the CRS's own axis order is the reverse of x, y."""
    crs = _horizontal(pyproj.CRS.from_wkt(wkt))
    if crs.ellipsoid is None or crs.to_json_dict()["type"] == "DerivedProjectedCRS":
        return [axis.direction for axis in crs.axis_info[:2]] == ["north", "east"]
    degrees = f"+proj=longlat +a={crs.ellipsoid.semi_major_metre!r} +rf=298"
    orders = (pyproj.Transformer.from_crs(degrees, crs, always_xy=xy) for xy in (True, False))
    return len({transformer.definition for transformer in orders}) == 2


@on_proj_thread
def horizontal_wkt(wkt: str, geodetic: bool = False) -> str:
    """Without heights or a bound shift; if `geodetic`, without the map projection too."""
    crs = _horizontal(pyproj.CRS.from_wkt(wkt))
    return (crs.geodetic_crs if geodetic and crs.geodetic_crs else crs).to_wkt()


@on_proj_thread
def mercator_on(wkt: str, longitude: float, latitude: float) -> str:
    """A transverse Mercator on this CRS's datum, centred on these Greenwich degrees."""
    crs = _horizontal(pyproj.CRS.from_wkt(wkt))
    meridian: Any = crs.prime_meridian
    start = 0.0
    if meridian is not None:
        start = np.degrees(float(meridian.longitude) * float(meridian.unit_conversion_factor))
    base = (crs.geodetic_crs or crs).to_json_dict()
    if crs.is_geocentric:
        axes = pyproj.CRS("+proj=longlat").to_json_dict()["coordinate_system"]
        base.update(type="GeographicCRS", coordinate_system=axes)
        base.pop("id", None)
    return pyproj.crs.ProjectedCRS(
        TransverseMercatorConversion(latitude, float(longitude - start)),
        f"{crs.name} / transverse Mercator",
        geodetic_crs=pyproj.CRS.from_json_dict(base),
    ).to_wkt()


def pipeline_of(steps: Sequence[str]) -> str:
    """A PROJ string from steps written as 'inv proj=utm zone=35'."""
    words = " step ".join(["proj=pipeline", *steps]) if steps else "proj=noop"
    return " ".join(f"+{word}" for word in words.split())


def versions() -> dict[str, str]:
    return {"pyproj": pyproj.__version__, "PROJ": pyproj.proj_version_str}
