import copy
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from surveys import read_pairs

from datumfit.core.interpolators import kernel_sum
from datumfit.core.interpolators.drift import HarmonicPolynomial
from datumfit.core.interpolators.kernel_sum import KernelSum
from datumfit.core.interpolators.kernels import HirvonenSum, ThinPlate
from datumfit.core.numerics import lengths
from datumfit.core.storage import from_data, to_data

ORIGIN = np.array([3_400_000.0, 6_900_000.0])
WIDTH = 100_000.0
SCALES = 3.0 * 4.0 ** np.arange(9)


def matern(squares):
    ratios = np.sqrt(squares)[..., None] / [300.0, 40_000.0]
    return (1 + ratios) * np.exp(-ratios) @ [1e-3, 1.0]


KERNELS = {
    "hirvonen": HirvonenSum(SCALES, (SCALES / WIDTH) ** 1.5),
    "thin_plate": ThinPlate(4 * WIDTH),
    "matern": matern,
    "power_0.5": lambda squares: -((squares / WIDTH**2) ** 0.25),
    "power_3.5": lambda squares: (squares / WIDTH**2) ** 1.75,
}


def layout(name, count, random):
    spots = random.uniform(0, WIDTH, (count, 2))
    if name == "corridor":
        spots[:, 1] = 0.3 * spots[:, 0] + random.normal(0, 40, count)
    if name == "clustered":
        spread = 10 ** random.uniform(0.5, 3.5, (count, 1))
        spots = spots[random.randint(12, size=count)] + spread * random.normal(size=(count, 2))
    return ORIGIN + spots


def fitted(centres, values, kernel, noise=1e-7):
    """A sum whose weights cancel as a real model's do."""
    count = len(centres)
    plane = np.column_stack([np.ones(count), (centres - centres.mean(axis=0)) / WIDTH])
    matrix = kernel(cdist(centres, centres, "sqeuclidean")) + noise * np.eye(count)
    system = np.block([[matrix, plane], [plane.T, np.zeros((3, 3))]])
    weights = np.linalg.solve(system, np.vstack([values, np.zeros((3, values.shape[1]))]))
    return KernelSum(centres, weights[:count], kernel)


def made_up(kernel="hirvonen", shape="clustered", count=300, columns=2):
    random = np.random.RandomState(count)
    centres = layout(shape, count, random)
    values = np.sin((centres - ORIGIN) @ random.normal(size=(2, columns)) / 20_000)
    return fitted(centres, values + random.normal(0, 0.02, values.shape), KERNELS[kernel])


def around(centres, count):
    """The centres, and places from a millimetre to a thousand kilometres from them."""
    random = np.random.RandomState(1)
    steps = 10 ** random.uniform(-3, 6, (count, 1)) * random.normal(size=(count, 2))
    return np.vstack([centres[:300], centres[random.randint(len(centres), size=count)] + steps])


def worst_error(total, positions):
    return lengths(total.predict(positions) - total.formula(positions)).max()


class Counted:
    def __init__(self, kernel):
        self.kernel, self.terms = kernel, 0

    def __call__(self, squares):
        self.terms += squares.size
        return self.kernel(squares)


def terms_used(total, positions):
    """How often a prepared copy of the sum evaluates its kernel for these positions."""
    counted = KernelSum(total.centres, total.weights, Counted(total.kernel), total.polynomial)
    counted.predict(positions[:1])
    counted.kernel.terms = 0
    counted.predict(positions)
    return counted.kernel.terms


def test_the_formula_is_the_sum_of_its_terms():
    total = KernelSum(np.array([[0.0, 0], [3, 0]]), np.array([[1.0, 2], [10, -1]]), np.sqrt)
    assert total.formula(np.array([[3.0, 4]])).tolist() == [[45, 6]]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("shape", "columns"), [("even", 3), ("clustered", 2), ("corridor", 1)])
def test_predictions_are_within_a_tenth_of_a_millimetre(kernel, shape, columns):
    total = made_up(kernel, shape, columns=columns)
    assert worst_error(total, around(total.centres, 8000)) < 1e-4
    assert terms_used(total, total.centres) == 0


def test_the_finnish_spline_is_followed():
    _, source, target = read_pairs("finland.csv")
    total = fitted(source, target - source, ThinPlate(4e6), noise=0)
    assert worst_error(total, around(source, 10_000)) < 1e-4
    assert terms_used(total, source) == 0


def test_a_polynomial_is_carried_by_the_tiles():
    bare, coefficients = made_up(), np.random.RandomState(0).normal(0, 2, (9, 2))
    polynomial = HarmonicPolynomial(ORIGIN + WIDTH / 2, WIDTH / 2, coefficients)
    total = KernelSum(bare.centres, bare.weights, bare.kernel, polynomial)
    positions = around(total.centres, 3000)
    z = (positions - ORIGIN) @ [1, 1j] / (WIDTH / 2) - (1 + 1j)
    powers = (z[:, None] ** np.arange(1, 5)).view(float)
    expected = bare.formula(positions) + coefficients[0] + powers @ coefficients[1:]
    assert lengths(total.predict(positions) - expected).max() < 1e-4
    assert terms_used(total, total.centres) == 0


def test_many_centres_are_followed():
    random = np.random.RandomState(0)
    centres = layout("even", 20_000, random)
    total = KernelSum(centres, random.normal(size=(20_000, 1)), KERNELS["hirvonen"])
    assert worst_error(total, around(centres, 300)) < 1e-4
    assert terms_used(total, centres) == 0


def test_a_few_centres_are_summed_exactly():
    total = made_up(shape="even", count=4)
    assert worst_error(total, around(total.centres, 100)) == 0


@pytest.mark.parametrize("step", [(0, 0), (0, 50), (1e-4, 0)])
def test_centres_in_one_place_or_on_one_line(step):
    centres = ORIGIN + np.arange(40)[:, None] * np.array(step)
    total = KernelSum(centres, np.cos(np.arange(40.0))[:, None], KERNELS["power_0.5"])
    assert worst_error(total, around(centres, 2000)) < 1e-4


def test_a_position_gets_the_same_bits_in_any_batch():
    total = made_up()
    positions = around(total.centres, 30_000)
    whole = total.predict(positions)
    order = np.random.RandomState(2).permutation(len(positions))
    fresh = made_up()
    singly = np.vstack([fresh.predict(positions[[row]]) for row in order[:200]])
    assert np.array_equal(singly, whole[order[:200]])
    assert np.array_equal(fresh.predict(np.asfortranarray(positions[order])), whole[order])


def test_taking_positions_tile_by_tile_changes_no_bit(monkeypatch):
    random = np.random.RandomState(0)
    centres, probes = random.uniform(0, 1e4, (200, 2)), random.uniform(-2e4, 3e4, (30_000, 2))
    surface = KernelSum(centres, random.normal(size=(200, 2)), ThinPlate(1e5))
    probes[7] = np.nan
    as_given = surface.predict(probes)
    monkeypatch.setattr("datumfit.core.interpolators.summation.tiles._CACHED_BYTES", 0)
    np.testing.assert_array_equal(surface.predict(probes), as_given)


def test_threads_share_one_preparation(monkeypatch):
    positions = around(made_up().centres, 5000)
    expected, total = made_up().predict(positions), made_up()
    calls, prepare = [], kernel_sum.fast_sum
    monkeypatch.setattr(kernel_sum, "fast_sum", lambda *given: calls.append(1) or prepare(*given))
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(total.predict, np.array_split(positions, 8)))
    assert np.array_equal(np.vstack(parts), expected)
    assert len(calls) == 1


def test_another_process_with_other_threads_gets_the_same_bits(tmp_path):
    total = made_up("thin_plate")
    positions = around(total.centres, 3000)
    np.savez(tmp_path / "sum.npz", total.centres, total.weights, total.kernel.length, positions)
    script = """
import sys, numpy
from core.interpolators import kernel_sum, kernels
centres, weights, length, positions = numpy.load(sys.argv[1] + "/sum.npz").values()
total = kernel_sum.KernelSum(centres, weights, kernels.ThinPlate(float(length)))
numpy.save(sys.argv[1] + "/values.npy", total.predict(positions))
"""
    root = Path(kernel_sum.__file__).parents[2]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "3"}
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=root, env=environment, check=True)
    assert np.array_equal(np.load(tmp_path / "values.npy"), total.predict(positions))


def test_the_preparation_is_not_saved_and_copies_agree():
    total = made_up()
    before = to_data(total)
    expected = total.predict(total.centres)
    assert to_data(total) == before
    for other in (from_data(before), copy.deepcopy(total)):
        assert np.array_equal(other.predict(total.centres), expected)


def test_no_positions_give_no_values():
    assert made_up().predict(np.empty((0, 2))).shape == (0, 2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_missing_coordinate_stays_missing_and_spoils_no_other():
    total = made_up()
    positions = total.centres[:4].copy()
    positions[0, 0], positions[1, 1], positions[2, 0] = np.nan, np.nan, np.inf
    values = total.predict(positions)
    assert np.isnan(values[:3]).all()
    assert np.array_equal(values[3:], total.predict(positions[3:]))


def test_memory_does_not_grow_with_the_batch():
    total = made_up()
    total.predict(total.centres)
    positions = np.tile(total.centres, (1000, 1))
    tracemalloc.start()
    total.predict(positions)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * positions.nbytes + 10e6
