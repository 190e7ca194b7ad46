import numpy as np
import pytest

from datumfit.core.interpolators.summation.smoothing import NearTable, Smoothed


@pytest.mark.parametrize("radius", [4, 6, 8])
def test_the_polynomial_meets_the_kernel_without_a_kink(radius):
    smoothed = Smoothed(np.sqrt, radius, 1.0, 12)
    squares = smoothed.limit * np.array([0.998, 0.999, 0.9999])
    assert smoothed(squares) == pytest.approx(np.sqrt(squares), abs=1e-11)
    assert smoothed(np.zeros(1))[0] > 0.1


def test_the_table_gives_what_smoothing_took_out_from_the_cusp_to_past_the_radius():
    kernels = [Smoothed(lambda squares: squares**0.25, 4, spacing, 12) for spacing in (1.0, 500.0)]
    table = NearTable.of(kernels)
    for smoothed, offset in zip(kernels, table.offsets):
        squares = np.append(0, np.geomspace(1e-16, 8 * smoothed.limit, 5000))
        assert table(squares, offset) == pytest.approx(squares**0.25 - smoothed(squares), abs=1e-7)
