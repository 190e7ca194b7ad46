"""The WKB patcher, against geometries that the test builds byte by byte."""

import struct

import numpy as np
import pytest

from datumfit.core.applying.wkb import Vertices
from datumfit.core.errors import InputError

FLAVOURS = [(0, "xy"), (1000, "xyz"), (2000, "xym"), (3000, "xyzm"), (0x80000000, "xyz")]


def random_wkb(random, shift, found, depth=0):
    """Adds `shift` to x, y and z, and lists in `found` the vertices as they were."""
    kind = random.choice([1, 2, 8, 3, 17] + [4, 5, 6, 7, 9, 10, 11, 12, 15, 16] * (depth < 2))
    added, axes = FLAVOURS[random.randint(len(FLAVOURS))]

    def vertex():
        values = dict(zip(axes, random.randint(-999, 999, 4) / 8))
        found.append([values.get(axis, np.nan) for axis in "xyz"])
        return struct.pack(f"<{len(axes)}d", *(v + shift * (a != "m") for a, v in values.items()))

    def several(make):
        count = random.randint(4)
        return struct.pack("<I", count) + b"".join(make() for _ in range(count))

    head = struct.pack("<BI", 1, int(kind) + added)
    if kind == 1:
        return head + vertex()
    if kind in (2, 8):
        return head + several(vertex)
    if kind in (3, 17):
        return head + several(lambda: several(vertex))
    return head + several(lambda: random_wkb(random, shift, found, depth + 1))


def batch(seed, shift=0.0):
    random, found = np.random.RandomState(seed), []
    geometries = [random_wkb(random, shift, found) for _ in range(random.randint(1, 5))]
    return [*geometries, b""], np.reshape(found, (-1, 3))


def test_x_y_and_z_are_read_and_replaced_and_nothing_else():
    for seed in range(300):
        geometries, wanted = batch(seed)
        vertices = Vertices(geometries)
        np.testing.assert_array_equal(vertices.coordinates(), wanted)
        assert vertices.patched(wanted + 0.5) == batch(seed, 0.5)[0]


@pytest.mark.parametrize(("code", "values"), [(1, 2), (1001, 3), (2001, 3), (3001, 4)])
def test_a_batch_of_points(code, values):
    point = struct.pack(f"<BI{values}d", 1, code, *range(1, values + 1))
    vertices = Vertices([b"", point, point])
    np.testing.assert_array_equal(
        vertices.coordinates()[1], [1, 2, 3 if code % 2000 > 1 else np.nan]
    )
    np.testing.assert_array_equal(vertices.per_geometry(np.fmax, np.array([4, 5])), [np.nan, 4, 5])


def test_geometries_of_one_shape_read_as_they_do_one_by_one():
    random = np.random.RandomState(1)
    for seed in range(600):
        geometry = batch(seed)[0][0]
        changed = bytearray(geometry)
        changed[random.randint(len(changed))] = random.randint(4)
        geometries = [geometry, b"", bytes(changed), geometry]
        try:
            alone = np.vstack([Vertices([each]).coordinates() for each in geometries])
        except InputError:
            with pytest.raises(InputError):
                Vertices(geometries)
        else:
            np.testing.assert_array_equal(Vertices(geometries).coordinates(), alone)


def test_points_with_z_and_with_m_are_told_apart():
    points = [struct.pack("<BI3d", 1, code, 1, 2, 3) for code in (1001, 2001)]
    np.testing.assert_array_equal(Vertices(points).coordinates()[:, 2], [3, np.nan])


def test_no_geometry_at_all():
    for geometries in ([], [b"", b""], [struct.pack("<BII", 1, 7, 0)]):
        vertices = Vertices(geometries)
        assert vertices.patched(vertices.coordinates()) == geometries


def test_damaged_bytes_are_refused_or_come_back_unchanged():
    random, refused = np.random.RandomState(0), 0
    for seed in range(3000):
        geometries = batch(seed % 200)[0]
        damaged = bytearray(geometries[0])
        for _ in range(random.randint(1, 4)):
            at, noise = random.randint(len(damaged) + 1), random.bytes(random.randint(5))
            damaged[at : at + random.choice([0, len(noise), 999])] = noise
        geometries[0] = bytes(damaged)
        try:
            vertices = Vertices(geometries)
        except InputError:
            refused += 1
        else:
            assert vertices.patched(vertices.coordinates()) == geometries
    assert 500 < refused < 2900


@pytest.mark.parametrize(
    "damaged",
    [
        b"\x01",
        struct.pack("<BI", 1, 1),
        struct.pack(">BI2d", 0, 1, 1, 2),  # big-endian
        struct.pack("<BI3d", 1, 1, 1, 2, 3),  # bytes left over
        struct.pack("<BI2d", 1, 99, 1, 2),
        *(struct.pack("<BII", 1, kind, 2**32 - 1) for kind in (2, 3, 7)),  # billions of members
    ],
)
def test_damage_never_reaches_into_the_next_geometry(damaged):
    with pytest.raises(InputError, match="WKB"):
        Vertices([damaged, struct.pack("<BI2d", 1, 1, 1, 2)])


def test_deep_nesting_needs_no_recursion():
    nested = struct.pack("<BII", 1, 7, 1) * 5000 + struct.pack("<BI2d", 1, 1, 1, 2)
    assert Vertices([nested]).coordinates()[0, 1] == 2
