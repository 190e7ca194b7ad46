"""Models of every kind for the export tests, each fitted once."""

from functools import cache

import numpy as np
import planted
import pyproj
import surveys

from datumfit.core import CommonPoints, fit

SITE = np.array([499_000.0, 3_998_000.0])
US_FOOT = 1200 / 3937


def unprojected(crs, xy):
    """The planted coordinates as longitude and latitude, in the CRS's own geodetic CRS and unit."""
    crs = pyproj.CRS(crs)
    convert = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    return np.column_stack([*convert.transform(*xy[:, :2].T), xy[:, 2:]])


def horizontal(source_crs, target_crs, source=lambda xy: xy, target=lambda xy: xy):
    base = planted.distorted(30)
    return CommonPoints.horizontal(source(base.source), target(base.target), source_crs, target_crs)


def around(source_crs, target_crs, longitude, latitude):
    """The planted points at this place, with a shift of about 150 m between the datums."""

    def side(crs):
        shape = pyproj.CRS(crs).ellipsoid
        axes = f"+a={shape.semi_major_metre} +b={shape.semi_minor_metre}"
        plane = f"+proj=tmerc +lon_0={longitude} +lat_0={latitude} +x_0=5e5 +y_0=4e6 {axes}"
        convert = pyproj.Transformer.from_crs(plane, crs, always_xy=True)
        return lambda xy: np.column_stack(convert.transform(*xy.T))

    return horizontal(source_crs, target_crs, side(source_crs), side(target_crs))


def turned(xy):
    site = (xy - SITE) @ [1, 1j] * np.exp(0.7j)
    return np.column_stack([site.real, site.imag])


def spatial(source_crs, target_crs, geographic=(False, False), **more):
    base = planted.spatial(30)
    source = unprojected("EPSG:32636", base.source) if geographic[0] else base.source
    target = unprojected("EPSG:23036", base.target) if geographic[1] else base.target
    return CommonPoints.spatial(source, target, source_crs, target_crs, **more)


def geocentric():
    base = spatial("EPSG:4979", "EPSG:4230", (True, True))
    convert = pyproj.Transformer.from_crs(4979, 4978, always_xy=True).transform
    source, target = (np.column_stack(convert(*side.T)) for side in (base.source, base.target))
    return CommonPoints.spatial(source, target, "EPSG:4978", "EPSG:4936")


def heights(crs, xy=lambda xy: xy, **more):
    base = planted.heights(30)
    units = more.get("height_units", (1, 1))
    source, target = base.source[:, 2] / units[0], base.target[:, 2] / units[1]
    return CommonPoints.height(xy(base.source[:, :2]), source, target, crs, **more)


def finland():
    ids, source, target = surveys.read_pairs("finland.csv")
    check = surveys.check_mask(len(ids), 74)
    return CommonPoints.horizontal(source, target, "EPSG:2393", "EPSG:3067", ids=ids, check=check)


def puerto_rico():
    ids, source, target = surveys.read_pairs("puerto_rico.csv")
    check = surveys.check_mask(len(ids), 900)
    return CommonPoints.horizontal(source, target, "EPSG:4139", "EPSG:4269", ids=ids, check=check)


def colorado():
    rows = surveys.read_rows("colorado_geoid.csv")
    x, y, source, target = surveys.columns(rows, "x", "y", "source_height", "target_height").T
    check = surveys.check_mask(len(rows), 400)
    return CommonPoints.height(np.column_stack([x, y]), source, target, "EPSG:4326", check=check)


POINTS = {
    "local": lambda: horizontal(None, None),
    "site": lambda: horizontal(None, "EPSG:32636", source=turned),
    "to_site": lambda: horizontal(
        "EPSG:4326", None, lambda xy: unprojected("EPSG:32636", xy), turned
    ),
    "utm": lambda: horizontal("EPSG:23036", "EPSG:32636"),
    "north_first": lambda: around("EPSG:2393", "EPSG:3067", 26, 63),
    "geographic": lambda: around("EPSG:4230", "EPSG:4258", -3, 40),
    "to_grid": lambda: around("EPSG:4326", "EPSG:2383", 114, 30),
    "feet": lambda: around("EPSG:26754", "EPSG:2232", -105, 39.5),
    "paris": lambda: around("EPSG:4807", "EPSG:4171", 2, 47),
    "paris_grid": lambda: around("EPSG:27572", "EPSG:2154", 2, 47),
    "krovak": lambda: around("EPSG:4258", "EPSG:5514", 15, 50),
    "dateline": lambda: around("EPSG:4720", "EPSG:4326", 180, -17),
    "composed": lambda: spatial("EPSG:4979", "EPSG:23036", (True, False)),
    "composed_site": lambda: spatial("EPSG:4979", None, (True, False)),
    "xyz": lambda: spatial("EPSG:4979", "EPSG:4230", (True, True)),
    "geocentric": geocentric,
    "cartesian": lambda: spatial(None, None),
    "heights": lambda: heights("EPSG:32636"),
    "heights_local": lambda: heights(None),
    "heights_feet": lambda: heights(
        "EPSG:4326", lambda xy: unprojected("EPSG:32636", xy), height_units=(1, US_FOOT)
    ),
    "finland": finland,
    "puerto_rico": puerto_rico,
    "colorado": colorado,
}


@cache
def points(name):
    return POINTS[name]()


@cache
def model(name, method, **settings):
    return fit(points(name), method, **settings).model


def colorado_on_its_geoid(method):
    return model("colorado", method, geoid=str(surveys.data_file("colorado_egm2008.tif")))


def inside(fitted, count=300):
    """Source coordinates in the control area that no export has seen: between pairs of points."""
    random, source = np.random.RandomState(7), fitted.points.source
    if fitted.source_system.kind == "geographic" and np.ptp(source[:, 0]) > 180:
        source = source + [360, 0] * (source[:, :1] < 0)
    first, second = source[random.randint(len(source), size=(2, count))]
    rows = np.vstack([source, first + random.uniform(size=(count, 1)) * (second - first)])
    if fitted.source_system.kind == "geographic":
        rows[:, 0] = (rows[:, 0] + 180) % 360 - 180
    return rows[fitted.distance_outside(rows) == 0]


def by_proj(pipeline, rows, direction="FORWARD"):
    transformer = pyproj.Transformer.from_pipeline(pipeline)
    return np.column_stack(transformer.transform(*rows.T, direction=direction))


def apart(conversion, first, second):
    """Metres between two sets of coordinates of one side."""
    return np.linalg.norm(conversion.forward(first) - conversion.forward(second), axis=1)


def misses(fitted, pipeline, rows=None):
    rows = inside(fitted) if rows is None else rows
    return apart(fitted.frame.target, by_proj(pipeline, rows), fitted.transform(rows))
