"""Trends and frames as exact PROJ steps."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..baselines.parameters import seven
from ..baselines.seven_parameter_2d import EllipsoidalTrend
from ..baselines.trend import PolynomialTrend
from ..model import Model
from ..numerics import Array
from ..parts import Part
from ..systems import Steps, inverted, simplified
from .operation import Operation

SIMILARITIES = ("translation", "rigid", "bursa_wolf", "molodensky_badekas", "seven_parameter_2d")
_KEEP_POSITION, _RESTORE_POSITION = "proj=push v_1 v_2", "proj=pop v_1 v_2"


def pipeline_text(model: Model) -> str | None:
    """The PROJ string, in x, y order, of a model that needs no file; None for any other."""
    if model.geoid is not None or not all(is_formula(part) for part in model.parts):
        return None
    steps = tuple(step for part in in_order(model.parts) for step in trend_steps(part))
    return framed(model, Operation(steps)).text()


def is_formula(part: Part) -> bool:
    """Whether its low-order trend is all there is to it."""
    return part.correction is None and part.far_trend is None


def in_order(parts: Iterable[Part]) -> list[Part]:
    """Heights go first, since their shift is a function of the source position."""
    return sorted(parts, key=lambda part: part.space != "height")


def framed(model: Model, body: Operation) -> Operation:
    """From the source CRS to the target CRS, for a body that works in the model's frame."""
    whole = body.between(model.frame.source.all_steps, inverted(model.frame.target.all_steps))
    if model.job == "height" and model.frame.source.steps:
        return whole.between((_KEEP_POSITION,), (_RESTORE_POSITION,))  # to the last digit
    return whole


def number(value: float) -> str:
    """Every digit, and no '+', which would start a new word."""
    return repr(float(value) + 0.0).replace("e+", "e")


def affine_step(matrix: Array, offset: Array) -> str:
    words = [f"{axis}off={number(value)}" for axis, value in zip("xyz", offset) if value]
    for (row, column), value in np.ndenumerate(matrix):
        words += [f"s{row + 1}{column + 1}={number(value)}"] * bool(value != (row == column))
    return " ".join(["proj=affine", *words])


def trend_steps(part: Part) -> Steps:
    """The low-order trend, in the frame."""
    if isinstance(part.base, EllipsoidalTrend):
        return _through_xyz(part.base)
    matrix, offset = matrix_of(part)
    if part.space == "xyz" and part.trend_method in SIMILARITIES:
        return (_helmert_step(matrix, offset),)
    return (affine_step(matrix, offset),)


def matrix_of(part: Part) -> tuple[Array, Array]:
    """The low-order trend as a 3 by 3 matrix and an offset; for seven parameters, in XYZ."""
    trend = part.base
    if isinstance(trend, EllipsoidalTrend):
        return trend.matrix, trend.offset
    if not isinstance(trend, PolynomialTrend):
        raise TypeError(f"No PROJ steps are known for {type(trend).__name__}.")
    change, shift = trend.linear_part()
    matrix, offset = np.eye(3), np.zeros(3)
    matrix[part.columns, : change.shape[1]] += change
    offset[part.columns] = shift
    return matrix, offset


def _helmert_step(matrix: Array, offset: Array) -> str:
    values = {parameter.id: number(parameter.value) for parameter in seven(matrix, offset)}
    return (
        "proj=helmert x={tx} y={ty} z={tz} rx={rx} ry={ry} rz={rz} s={scale} "
        "convention=position_vector exact"
    ).format(**values)


def _through_xyz(trend: EllipsoidalTrend) -> Steps:
    across = simplified(
        (
            *trend.source_to_xyz.all_steps,
            _helmert_step(trend.matrix, trend.offset),
            *inverted(trend.target_to_xyz.all_steps),
        )
    )
    # Forward, a point starts on the source ellipsoid. Backward, a trial run first finds how far
    # that lies from the target ellipsoid, or the way back would be millimetres off.
    trial = (_KEEP_POSITION, "proj=affine s33=-1", *across, _RESTORE_POSITION)
    backward_only = (f"{step} omit_fwd" for step in trial)
    return (
        "proj=push v_3",
        "proj=set v_3=0",
        *across,
        *backward_only,
        "proj=set v_3=0",
        "proj=pop v_3",
    )


def polynomial_steps(part: Part, trend: PolynomialTrend) -> Steps:
    """A high-order trend without its fade. For positions, PROJ 9.1 and later can invert it."""
    basis, degree = trend.basis, trend.basis.degree
    tables = np.zeros((2, degree + 1, degree + 1))  # by the powers of x and of y
    values = trend.coefficients.T / basis.scale ** basis.powers.sum(axis=1)
    tables[: len(values), basis.powers[:, 0], basis.powers[:, 1]] = values
    if part.space == "position":
        tables[0, 1, 0] += 1
    tables[1, 0, 1] += 1
    if part.space == "position":
        centre = affine_step(np.eye(2), -basis.origin)
        return centre, f"{_horner(tables, np.zeros(2))} inv_tolerance=1e-7", f"inv {centre}"
    # Either way, x stands in for the polynomial's value while that is added to the height.
    horner = _horner(tables, basis.origin)
    adding = (f"{horner} omit_inv", "proj=affine s31=1", f"inv {horner} omit_fwd")
    return _KEEP_POSITION, *adding, _RESTORE_POSITION


def _horner(tables: Array, origin: Array) -> str:
    size = tables.shape[1]
    within = np.add.outer(np.arange(size), np.arange(size)) < size
    # Each axis lists its coefficients with its own power rising fastest.
    start, u, v = (
        ",".join(map(number, a)) for a in (origin, tables[0].T[within], tables[1][within])
    )
    return f"proj=horner deg={size - 1} range=1e9 fwd_origin={start} fwd_u={u} fwd_v={v}"
