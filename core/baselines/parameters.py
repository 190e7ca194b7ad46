"""A baseline's parameters in surveyors' units, with their standard deviations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..numerics import Array
from ..storage import stored
from .trend import PolynomialTrend

ARC_SECONDS = 180 * 3600 / np.pi
# Seven parameters are pointed out once a shift is this many times less certain than a point.
_DILUTED = 200


@stored("parameter")
@dataclass(frozen=True)
class Parameter:
    id: str
    label: str
    value: float
    unit: str = ""
    deviation: float = np.nan  # NaN where nothing is redundant, or nothing was estimated
    weak: bool = False  # the network's geometry barely determines it


Naming = Callable[[PolynomialTrend], list[Parameter]]


def with_deviations(
    named: Callable[[Array], list[Parameter]], root: Array, sigma0: float, step: float
) -> tuple[Parameter, ...]:
    """`named(change)` lists the parameters once the unknowns have changed by that many metres."""

    def values(change: Array) -> Array:
        return np.array([parameter.value for parameter in named(change)])

    zero = np.zeros(len(root))
    at, slopes = values(zero), []
    for change in step * np.eye(len(root)):
        ahead, behind = values(change) - at, at - values(-change)
        slopes.append(np.where(abs(ahead) < abs(behind), ahead, behind) / step)  # angles wrap
    cofactors = np.linalg.norm(root.T @ np.array(slopes), axis=0)
    return tuple(
        replace(parameter, deviation=float(sigma0 * cofactor) if cofactor else np.nan)
        for parameter, cofactor in zip(named(zero), cofactors)
    )


def marked_if_diluted(parameters: tuple[Parameter, ...], point: float) -> tuple[Parameter, ...]:
    """Over a small area, the three shifts trade against the rotations and the scale."""
    worst = max(p.deviation for p in parameters if p.id in ("tx", "ty", "tz"))
    return tuple(replace(p, weak=bool(worst > _DILUTED * point)) for p in parameters)


def _shifts(values: Array, prefix: str = "t", label: str = "Shift {}") -> list[Parameter]:
    return [
        Parameter(prefix + axis, label.format(axis.upper()), float(value), "m")
        for axis, value in zip("xyz", values)
    ]


def _centre(trend: PolynomialTrend) -> list[Parameter]:
    return _shifts(trend.basis.origin, "p", "Centre {}")


def _at_centre(trend: PolynomialTrend) -> list[Parameter]:
    return _shifts(trend.coefficients[0], "centre_t", "Shift {} at the centre") + _centre(trend)


def _matrix(trend: PolynomialTrend) -> tuple[Array, Array]:
    change, offset = trend.linear_part()
    return np.eye(len(offset)) + change, offset


def _scale(factor: float) -> Parameter:
    return Parameter("scale", "Scale difference", float(factor - 1) * 1e6, "ppm")


def translation(trend: PolynomialTrend) -> list[Parameter]:
    return _shifts(trend.coefficients[0])


def plane_similarity(trend: PolynomialTrend, scaled: bool = True) -> list[Parameter]:
    """x' = tx + a x - b y, y' = ty + b x + a y."""
    matrix, offset = _matrix(trend)
    a, b = matrix[:, 0].tolist()
    angle = float(np.arctan2(b, a) * ARC_SECONDS)
    named = [
        *_shifts(offset),
        Parameter("rotation", "Rotation of the points, anticlockwise", angle, "″"),
    ]
    if scaled:
        named += [
            _scale(np.hypot(a, b)),
            Parameter("a", "a in x′ = tx + a x − b y", a),
            Parameter("b", "b in y′ = ty + b x + a y", b),
        ]
    return named + _at_centre(trend)


def _angles(rotation: Array) -> Array:
    """Radians such that rotation = Rx Ry Rz. The last two make up for the first at a quarter turn
    about Y, where it is all but arbitrary.
    """
    about_x = np.arctan2(-rotation[1, 2], rotation[2, 2])
    cos, sin = np.cos(about_x), np.sin(about_x)
    rest = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]]) @ rotation
    return np.array([about_x, np.arctan2(rest[0, 2], rest[2, 2]), np.arctan2(*rest[1, :2])])


def seven(matrix: Array, shifts: Array, scaled: bool = True) -> list[Parameter]:
    """The angles are those of PROJ's `helmert +exact`, so they hold for any rotation."""
    factor = np.cbrt(np.linalg.det(matrix))
    rotation = matrix / factor
    named = _shifts(shifts) + [_scale(factor)] * scaled
    for suffix, convention, turn in (
        ("", "position vector", rotation),
        ("_frame", "coordinate frame", rotation.T),
    ):
        for axis, angle in zip("xyz", _angles(turn) * ARC_SECONDS):
            label = f"Rotation {axis.upper()}, {convention}"
            named.append(Parameter(f"r{axis}{suffix}", label, float(angle), "″"))
    return named


def bursa_wolf(trend: PolynomialTrend, scaled: bool = True) -> list[Parameter]:
    return seven(*_matrix(trend), scaled)


def molodensky_badekas(trend: PolynomialTrend) -> list[Parameter]:
    return seven(_matrix(trend)[0], trend.coefficients[0]) + _centre(trend)


def affine(trend: PolynomialTrend) -> list[Parameter]:
    matrix, offset = _matrix(trend)
    factors = [
        Parameter(f"s{row + 1}{column + 1}", f"{'XYZ'[row]}′ per {'XYZ'[column]}", float(value))
        for (row, column), value in np.ndenumerate(matrix)
    ]
    return _shifts(offset) + factors + _at_centre(trend)


def constant(trend: PolynomialTrend) -> list[Parameter]:
    return [Parameter("offset", "Offset, target − source", float(trend.coefficients[0, 0]), "m")]


def plane(trend: PolynomialTrend) -> list[Parameter]:
    east, north = (trend.linear_part()[0][0] * 1e6).tolist()
    return [
        replace(constant(trend)[0], label="Offset at the centre, target − source"),
        Parameter("slope_east", "Slope to the east", east, "ppm"),
        Parameter("slope_north", "Slope to the north", north, "ppm"),
        *_centre(trend),
    ]


def coefficients(trend: PolynomialTrend) -> list[Parameter]:
    """Shift = Σ coefficient · uⁱ vʲ, where u, v = (x, y - centre) / unit length."""
    axes = ("h",) if trend.coefficients.shape[1] == 1 else ("x", "y")
    named = [
        Parameter(f"{axis}{i}{j}", f"Δ{axis.upper()}: u^{i} v^{j}", float(value), "m")
        for axis, column in zip(axes, trend.coefficients.T)
        for (i, j), value in zip(trend.basis.powers, column)
    ]
    length = Parameter("length", "L in u, v = (X, Y − centre) / L", trend.basis.scale, "m")
    return [*named, *_centre(trend), length]
