"""The affine transformation, in the plane and in XYZ."""

from __future__ import annotations

from typing import cast

from ..settings import Settings
from . import parameters
from .least_squares import Adjustment, Observations
from .linear import fit_free
from .similarity import molodensky_badekas
from .trend import PolynomialTrend


def affine(observations: Observations, settings: Settings) -> Adjustment:
    start = None
    if observations.inputs.shape[1] == 3:
        # Level ground says nothing about the vertical, which then turns and scales with the rest.
        start = cast(PolynomialTrend, molodensky_badekas(observations, settings).trend).coefficients
    return fit_free(observations, 1, parameters.affine, start)
