"""Checks of what a model file holds. The reader reports a ValueError as a damaged file."""

from __future__ import annotations

import numpy as np

from ..numerics import Array


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_numbers(name: str, array: Array, *shape: int | None, kind: str = "f") -> None:
    """Finite numbers of this shape, in which None stands for any length but zero."""
    require(
        isinstance(array, np.ndarray)
        and array.dtype.kind == kind
        and array.ndim == len(shape)
        and all(size and wanted in (None, size) for size, wanted in zip(array.shape, shape)),
        f"the {name} have the wrong shape or type",
    )
    require(np.isfinite(array).all(), f"the {name} are not all finite")


def require_same_columns(first: Array, second: Array) -> None:
    require(first.shape[1] == second.shape[1], "the parts of a surface differ in their axes")
