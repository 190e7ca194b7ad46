"""Real points cut to the sizes of the papers' experiments."""

import numpy as np
from surveys import columns, read_pairs, read_rows

from datumfit.core import CommonPoints


def nearest(positions, centre, count):
    return np.argsort(np.linalg.norm(positions - centre, axis=1))[:count]


def southern_finland(count):
    """From EPSG:3067 to 2393."""
    ids, old, new = read_pairs("finland.csv")
    rows = nearest(new, (450_000, 6_850_000), count)
    return CommonPoints.horizontal(new[rows], old[rows], 3067, 2393, ids=np.array(ids)[rows])


def central_colorado(count):
    """From ellipsoidal to NAVD88 heights."""
    table = read_rows("colorado_geoid.csv")
    values = columns(table, "x", "y", "source_height", "target_height")
    rows = nearest(values[:, :2], (-105.0, 39.5), count)
    ids = [table[row]["id"] for row in rows]
    return CommonPoints.height(values[rows, :2], *values[rows, 2:].T, crs=4269, ids=ids)
