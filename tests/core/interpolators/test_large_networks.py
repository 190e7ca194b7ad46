import tracemalloc

import numpy as np
import pytest
from network_samples import WIDTH, field, positions, samples_of
from scipy.spatial.distance import cdist

from datumfit.core.interpolators import collocation, solver
from datumfit.core.interpolators.kernels import HirvonenSum, ThinPlate
from datumfit.core.interpolators.multipole import KernelMatrix
from datumfit.core.interpolators.patches import cover
from datumfit.core.numerics import lengths
from datumfit.core.progress import SILENT

SCALES = 30 * 3.0 ** np.arange(8)
KERNELS = [HirvonenSum(SCALES, (SCALES / WIDTH) ** 1.5), ThinPlate(8 * WIDTH)]


def clustered(count):
    random = np.random.RandomState(0)
    spread = 10 ** random.uniform(0, 3.5, (count, 1))
    return positions(40)[random.randint(40, size=count)] + spread * random.normal(size=(count, 2))


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_multipole_product_is_the_dense_one(kernel):
    places, weights = clustered(1200), np.random.RandomState(1).normal(size=(1200, 2))
    expected = kernel(cdist(places, places, "sqeuclidean")) @ weights
    found = KernelMatrix(places, kernel) @ weights
    assert np.abs(found - expected).max() < 1e-7 * np.abs(expected).max()


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_iteration_solves_the_dense_equations(kernel, monkeypatch):
    monkeypatch.setattr(solver, "MOST_SOLVED_DIRECTLY", 0)
    places, noise = clustered(1200), np.geomspace(1e-6, 1e-3, 1200)
    values = field(places) + np.random.RandomState(1).normal(0, 0.01, (1200, 2))
    weights, constants = solver.solve(places, kernel, noise, values, SILENT)
    matrix = kernel(cdist(places, places, "sqeuclidean")) + np.diag(noise)
    assert np.abs(matrix @ weights + constants - values).max() < 2e-5
    assert np.abs(weights.sum(axis=0)).max() < 1e-9 * np.abs(weights).sum()


def test_each_point_is_in_the_core_of_one_patch():
    cores = np.concatenate([patch.rows[: patch.core] for patch in cover(clustered(1500))])
    assert np.array_equal(np.sort(cores), np.arange(1500))


def test_a_large_network_needs_no_dense_matrix():
    count, probes = 4000, positions(500, 1)
    inputs = positions(count)
    values = field(inputs) + np.random.RandomState(1).normal(0, 0.01, (count, 2))
    tracemalloc.start()
    learned = collocation.learn(samples_of(inputs, values), {"exact": False}, SILENT)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * count**2 / 4
    assert lengths(learned.surface.predict(probes) - field(probes)).mean() < 0.002
