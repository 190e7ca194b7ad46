import numpy as np
import pytest
from scipy.interpolate import BSpline

from datumfit.core.interpolators.summation import splines


def spline(coefficients, order):
    return BSpline(np.arange(len(coefficients) + order) - (order - 1.0), coefficients, order - 1)


@pytest.mark.parametrize("order", [4, 10, 14])
def test_sampling_and_halving_agree_with_scipy(order):
    coefficients = np.random.RandomState(0).normal(size=8 + order - 1)
    expected = spline(coefficients, order)(np.arange(33) / 4)
    assert splines.sampling(8, order, 4) @ coefficients == pytest.approx(expected, abs=1e-11)
    halved = splines.halving(8, order) @ coefficients
    assert spline(halved, order)(np.arange(33) / 2) == pytest.approx(expected, abs=1e-11)


def test_lowering_keeps_a_cubic():
    coefficients = (np.arange(19) / 10) ** 3
    lowered = splines.lowering(8, 12, 4) @ coefficients
    places = np.linspace(0, 8, 50)
    assert spline(lowered, 4)(places) == pytest.approx(spline(coefficients, 12)(places), abs=1e-11)
