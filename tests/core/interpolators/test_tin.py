import numpy as np
import pytest
from network_samples import CORNER, WIDTH, field, positions
from scipy.interpolate import LinearNDInterpolator

from datumfit.core.interpolators.pins import mending
from datumfit.core.interpolators.tin import triangulate


def test_inside_the_hull_it_is_scipys_linear_interpolation():
    marks, probes = positions(300), positions(5000, 1)
    expected = LinearNDInterpolator(marks - CORNER, field(marks))(probes - CORNER)
    inside = np.isfinite(expected[:, 0])
    assert inside.mean() > 0.9
    assert np.abs(triangulate(marks, field(marks)).predict(probes) - expected)[inside].max() < 1e-9


@pytest.mark.parametrize("bearing", np.arange(0, 6.2, 0.9))
def test_beyond_the_hull_it_falls_to_zero_without_a_jump(bearing):
    tin = triangulate(positions(30), np.ones((30, 1)))
    ray = np.linspace(0, 3 * WIDTH, 3000)[:, None] * [np.cos(bearing), np.sin(bearing)]
    values = tin.predict(CORNER + WIDTH / 2 + ray)[:, 0]
    assert values[[0, -1]] == pytest.approx([1, 0])
    assert np.abs(np.diff(values)).max() < 0.002


def test_marks_at_one_place_are_merged_by_weight():
    marks = positions(5)[[0, 1, 2, 3, 4, 0]]
    values, sigma = np.array([[1.0, 0, 0, 0, 0, 6]]).T, np.array([1.0, 1, 1, 1, 1, 2])
    assert triangulate(marks, values, sigma).predict(marks[:1]) == pytest.approx(2)


def test_marks_on_one_line_are_joined_along_it():
    line = CORNER + np.array([[0.0], [100], [150], [400]]) * [3, 4]
    tin = triangulate(line, np.array([[1.0], [3], [0], [5]]))
    assert tin.predict((line[1:] + line[:-1]) / 2)[:, 0] == pytest.approx([2, 1.5, 2.5])


def test_a_position_on_a_shared_side_gets_the_same_bits_in_any_batch():
    marks = CORNER + 100.0 * np.indices((12, 12)).reshape(2, -1).T
    tin = triangulate(marks, np.random.RandomState(0).normal(size=(144, 2)))
    probes = tin.vertices[tin.triangles[:, :2]].mean(axis=1)
    singly = np.vstack([tin.predict(probe[None]) for probe in probes])
    assert np.array_equal(tin.predict(probes[::-1])[::-1], singly)


@pytest.mark.parametrize("on_a_lattice", [False, True])
def test_skipping_flat_ground_loses_no_slope(on_a_lattice):
    random = np.random.RandomState(3)
    marks, probes = random.uniform(0, 1000, (400, 2)), random.uniform(-2000, 3000, (60_000, 2))
    probes[::2] = random.uniform(0, 1000, (30_000, 2))
    if on_a_lattice:
        marks, probes = np.unique(marks.round(-2), axis=0), probes.round(-1)
    amounts = 1.0 * (random.rand(len(marks), 1) < 0.1)
    # With no flat triangle, nothing is skipped.
    expected = triangulate(marks, amounts + 1e-30).predict(probes)
    assert 0.02 < (expected > 1e-6).mean() < 0.5
    np.testing.assert_allclose(triangulate(marks, amounts).predict(probes), expected, atol=1e-12)


def test_a_mending_keeps_only_the_marks_that_it_needs():
    marks, probes, amounts = positions(500), positions(5000, 1), np.zeros((500, 2))
    amounts[np.abs(marks - CORNER - WIDTH / 2).max(axis=1) < WIDTH / 10] = [1, 2]
    small, whole = mending(marks, amounts), triangulate(marks, amounts)
    assert small.marks < 100
    assert np.abs(small.predict(probes) - whole.predict(probes)).max() < 1e-9
