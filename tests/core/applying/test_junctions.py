"""Corners that lie on others' edges."""

import struct

import numpy as np
import pytest

from datumfit.core.applying import junctions
from datumfit.core.applying.junctions import Junctions
from datumfit.core.applying.wkb import Vertices
from datumfit.core.errors import InputError
from datumfit.core.systems import System


def line(rows, code=2):
    return struct.pack("<BII", 1, code, len(rows)) + np.array(rows, "<f8").tobytes()


def closed(geometry, corners, system=None):
    batch = Vertices([b"", geometry, *(struct.pack("<BI2d", 1, 1, *at) for at in corners)])
    result, added = Junctions([batch], system or System(), 0.002).closed(batch)
    assert list(result.counts[2:]) == [1] * len(corners)
    return result.rows_of(0), added


def test_corners_are_inserted_in_order_with_z_and_m_between():
    corners = [(7, 0.001), (2, 0), (5, 0.003), (0.001, 0), (12, 0), (2, 0)]
    rows, added = closed(line([(0, 0, 100, 0), (10, 0, 200, 1)], 3002), corners)
    wanted = [(0, 0, 100, 0), (2, 0, 120, 0.2), (7, 0.001, 170, 0.7), (10, 0, 200, 1)]
    assert added == 2 and rows == pytest.approx(np.array(wanted))


def test_a_long_edge_among_many_corners_finds_just_those_on_it():
    random = np.random.RandomState(0)
    along, aside = np.sort(random.uniform(1, 999, 3000)), random.normal(0, 0.02, 3000)
    turned = (along + 1j * aside) * np.exp(0.7j) + 5e5 + 4e6j
    ends = np.array([0, 1000]) * np.exp(0.7j) + 5e5 + 4e6j
    corners = turned.view(float).reshape(-1, 2)
    rows, _ = closed(line(ends.view(float).reshape(-1, 2)), corners)
    np.testing.assert_array_equal(rows[1:-1], corners[np.abs(aside) <= 0.002])


@pytest.mark.parametrize("degrees", [(0, 40, 90), (90, 40, 0), (10, 100, 350), (0, 180, 360)])
def test_an_arc_is_split_into_arcs_of_the_same_circle(degrees):
    def on_circle(angles):
        angles = np.radians(np.mod(angles, 360))
        return np.column_stack([500 + 50 * np.cos(angles), 900 + 50 * np.sin(angles)])

    rows, added = closed(line(on_circle(degrees), 8), [*on_circle([20, 70]), (500, 900)])
    first, _, last = degrees
    one, two = (20, 70) if first < last else (70, 20)
    wanted = [first, (first + one) / 2, one, 45, two, (two + last) / 2, last]
    assert added == 2 and rows == pytest.approx(on_circle(wanted), abs=1e-9)


def test_a_thin_ring_is_not_made_to_touch_itself():
    assert closed(line([(0, 0), (10, 0), (5, 0.001), (0, 0)]), [])[1] == 0


def test_the_tolerance_is_in_metres_in_any_crs():
    rows, _ = closed(line([(0, 0), (1, 0)]), [(0.3, 1e-8), (0.6, 1e-7)], System.of("EPSG:4326"))
    assert list(rows[:, 0]) == [0, 0.3, 1]


def test_nothing_to_join_and_too_much(monkeypatch):
    empty = Vertices([b""])
    assert Junctions([], System(), 0.002).closed(empty) == (empty, 0)
    monkeypatch.setattr(junctions, "MOST_VERTICES", 1)
    with pytest.raises(InputError, match="at most 1 vertices"):
        closed(line([(0, 0), (1, 0)]), [])
