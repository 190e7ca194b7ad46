import numpy as np
import pytest

from datumfit.core.networks.entries import NORMALIZERS
from datumfit.core.normalizers import fit_normalizer

COLUMN = np.array([1.0, 2.0, 4.0, 9.0])
DEVIATION = np.sqrt(38 / 3)
BY_HAND = {
    "maximize": COLUMN / 9,
    "min_max": [-1, -0.75, -0.25, 1],
    "z_score": (COLUMN - 4) / DEVIATION,
    "median": COLUMN / 3,
    "median_mad": (COLUMN - 3) / 1.5,
    "mean_mad": (COLUMN - 4) / 2.5,
    "statistical_column": 0.1 * (COLUMN - np.sqrt(102)) / np.sqrt(102),
    "tanh": 0.5 * (np.tanh(0.01 * (COLUMN - 4) / DEVIATION) + 1),
}


@pytest.mark.parametrize("name", BY_HAND)
def test_each_column_follows_the_papers_formula(name):
    values = np.column_stack([COLUMN, 1000 * COLUMN])
    normalized = fit_normalizer(name, values).forward(values)
    assert normalized == pytest.approx(np.column_stack([BY_HAND[name]] * 2))


def test_min_max_takes_a_range():
    normalized = fit_normalizer("min_max", COLUMN[:, None], limits=(0.2, 0.8)).forward(
        COLUMN[:, None]
    )
    assert (normalized.min(), normalized.max()) == pytest.approx((0.2, 0.8))


def test_isotropic_keeps_the_shape_of_the_plane_and_scales_a_height_apart():
    values = np.random.RandomState(0).rand(50, 3) * [9000, 300, 10] + [5e5, 7e6, 0]
    normalizer = fit_normalizer("isotropic", values)
    assert normalizer.units[0] == normalizer.units[1]
    assert normalizer.forward(values).mean(axis=0) == pytest.approx(0, abs=1e-9)
    assert normalizer.forward(values)[:, 2].std(ddof=1) == pytest.approx(1)


@pytest.mark.parametrize("name", NORMALIZERS)
@pytest.mark.parametrize(
    "column",
    [
        [0, 0, 0, 0],
        [7e6] * 4,
        [-2, -1, 1, 2],
        [-3, -2, -1, 0],
        [5, 5, 5, 6],
        [7e6, 7.1e6, 7e6, 7.3e6],
    ],
    ids=["zeros", "constant", "zero median", "zero maximum", "zero MAD", "northings"],
)
def test_no_divisor_loses_an_axis(name, column):
    values = np.column_stack([column, COLUMN])
    normalizer = fit_normalizer(name, values)
    probes = np.vstack([values, values + 0.5])
    assert normalizer.inverse(normalizer.forward(probes)) == pytest.approx(probes, abs=1e-6)
