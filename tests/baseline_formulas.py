"""Each baseline's textbook formula, written from its reported parameters alone."""

import re

import numpy as np

from datumfit.core import CommonPoints, fit

SECOND = np.pi / 180 / 3600


def values_of(result):
    return {parameter.id: parameter.value for parameter in result.parts[0].parameters}


def vector(values, prefix, axes):
    return np.array([values.get(prefix + axis, 0.0) for axis in "xyz"[:axes]])


def position_vector_matrix(values):
    (cx, cy, cz), (sx, sy, sz) = (f(vector(values, "r", 3) * SECOND) for f in (np.cos, np.sin))
    about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    about_z = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
    return about_x @ about_y @ about_z


def moved(method, values, source):
    """The target. For the height methods, `source` is x, y and the result is the height offset."""
    axes = source.shape[1]
    shift, centre = vector(values, "t", axes), vector(values, "p", axes)
    scale = 1 + values.get("scale", 0) * 1e-6
    if method == "translation":
        return source + shift
    if method == "affine":
        matrix = [[values[f"s{i + 1}{j + 1}"] for j in range(axes)] for i in range(axes)]
        return source @ np.transpose(matrix) + shift
    if axes == 3:
        centre = centre * (method == "molodensky_badekas")
        return scale * (source - centre) @ position_vector_matrix(values).T + centre + shift
    if method in ("rigid", "helmert"):
        turned = scale * np.exp(1j * values["rotation"] * SECOND) * (source @ [1, 1j])
        return np.column_stack([turned.real, turned.imag]) + shift
    if method in ("constant", "plane"):
        slopes = np.array([values.get("slope_east", 0), values.get("slope_north", 0)]) * 1e-6
        return values["offset"] + (source - centre) @ slopes[:, None]
    u, v = ((source - centre) / values["length"]).T
    sums = {}
    for name, value in values.items():
        if term := re.fullmatch(r"([xyh])(\d)(\d)", name):
            sums[term[1]] = sums.get(term[1], 0) + value * u ** int(term[2]) * v ** int(term[3])
    return sums["h"][:, None] if "h" in sums else source + np.column_stack([sums["x"], sums["y"]])


def fitted(method, source, target, settings=None, **more):
    """Through the public `fit`, in the job that suits the shapes, with every point kept."""
    if target.shape[1] == 1:
        points = CommonPoints.height(source, np.zeros(len(source)), target, **more)
    else:
        make = CommonPoints.horizontal if source.shape[1] == 2 else CommonPoints.spatial
        points = make(source, target, **more)
    return fit(points, method, screen=False, **(settings or {}))
