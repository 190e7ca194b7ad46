"""The vertices of a batch of WKB geometries as one array, and back. No other byte is touched."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..numerics import Array

POINT, LINE, ARCS = 1, 2, 8
_POLYGONS = (3, 17)
_COLLECTIONS = (4, 5, 6, 7, 9, 10, 11, 12, 15, 16)
_HEADER, _COUNT = struct.Struct("<BI"), struct.Struct("<I")
# What is added to a type's code, in ISO's way or as flags: (bytes per vertex, whether it has a Z).
_DIMENSIONS = {
    0: (16, False),
    1000: (24, True),
    2000: (24, False),
    3000: (32, True),
    0x80000000: (24, True),
    0x40000000: (24, False),
    0xC0000000: (32, True),
}
_TYPES = {
    kind + added: (kind, *layout)
    for kind in (POINT, LINE, ARCS, *_POLYGONS, *_COLLECTIONS)
    for added, layout in _DIMENSIONS.items()
}


class Runs(NamedTuple):
    """One entry for each unbroken run of vertices: a point, a line, a ring or a string of arcs."""

    owner: Array  # the geometry's place in the batch
    start: Array  # in bytes
    size: Array  # in vertices
    width: Array  # bytes per vertex
    has_z: Array
    kind: Array


class Vertices:
    """Takes little-endian WKB, as QGIS writes it. No bytes at all stand for a missing geometry."""

    def __init__(self, geometries: Sequence[bytes]) -> None:
        self._bytes = b"".join(geometries)
        self._bounds = np.cumsum([0, *map(len, geometries)])
        self.runs = runs = self._all_alike() or self._parsed()
        self.firsts = np.cumsum(runs.size) - runs.size  # each run's first vertex
        self.run = np.repeat(np.arange(len(runs.size)), runs.size)  # each vertex's run
        self.place = np.arange(len(self.run)) - self.firsts[self.run]  # within its run
        self._offsets = runs.start[self.run] + self.place * runs.width[self.run]
        self.has_z = runs.has_z.astype(bool)[self.run]
        self.counts = np.bincount(runs.owner, runs.size, len(geometries)).astype(np.intp)

    def coordinates(self) -> Array:
        """(n, 3), with NaN for a missing Z."""
        numbers = _at_every_byte(self._bytes, "<f8")
        coordinates = np.full((len(self._offsets), 3), np.nan, order="F")
        coordinates[:, 0], coordinates[:, 1] = numbers[self._offsets], numbers[self._offsets + 8]
        coordinates[self.has_z, 2] = numbers[self._offsets[self.has_z] + 16]
        return coordinates

    def patched(self, coordinates: Array) -> list[bytes]:
        """The geometries at these coordinates. One that has no Z gets none."""
        buffer = bytearray(self._bytes)
        numbers = _at_every_byte(buffer, "<f8")
        numbers[self._offsets], numbers[self._offsets + 8] = coordinates[:, 0], coordinates[:, 1]
        numbers[self._offsets[self.has_z] + 16] = coordinates[self.has_z, 2]
        return _split(bytes(buffer), self._bounds)

    def per_geometry(self, reduction: np.ufunc, values: Array) -> Array:
        """The vertices' values reduced to one for each geometry; NaN where it has no vertex."""
        filled = self.counts > 0
        results = np.full(len(self.counts), np.nan)
        results[filled] = reduction.reduceat(values, (np.cumsum(self.counts) - self.counts)[filled])
        return results

    def rows_of(self, run: int) -> Array:
        """A run's vertices with all their ordinates, M included."""
        size, columns = self.runs.size[run], self.runs.width[run] // 8
        numbers = np.frombuffer(self._bytes, "<f8", size * columns, self.runs.start[run])
        return numbers.reshape(size, columns)

    def with_runs(self, replacements: dict[int, Array]) -> Vertices:
        """The batch with other rows, of any number, in these lines, rings or strings of arcs."""
        pieces, done, growth = [], 0, np.zeros_like(self._bounds)
        for run, rows in sorted(replacements.items()):
            start, length = self.runs.start[run], self.runs.size[run] * self.runs.width[run]
            new = np.asarray(rows, "<f8").tobytes()
            pieces += [self._bytes[done : start - _COUNT.size], _COUNT.pack(len(rows)), new]
            growth[self.runs.owner[run] + 1] += len(new) - length
            done = start + length
        joined = b"".join([*pieces, self._bytes[done:]])
        return Vertices(_split(joined, self._bounds + np.cumsum(growth)))

    def _all_alike(self) -> Runs | None:
        """Points, lines or polygons of one ring that start with the same bytes need no loop."""
        lengths = np.diff(self._bounds)
        owners = np.flatnonzero(lengths)
        starts, lengths = self._bounds[owners], lengths[owners]
        first: list[int] = []
        if len(owners):
            _parse(self._bytes, 0, int(lengths[0]), 0, first)
        if len(first) != len(Runs._fields):
            return None
        _, head, size, width, has_z, kind = first
        if head + size * width != lengths[0] or lengths.min() < head:
            return None
        shared, sizes = head, np.ones(len(owners), np.int64)
        if kind != POINT:
            shared -= _COUNT.size
            sizes = _at_every_byte(self._bytes, "<u4")[starts + shared].astype(np.int64)
        heads = _at_every_byte(self._bytes, f"S{shared}")[starts]
        if (heads != heads[0]).any() or (lengths != head + sizes * width).any():
            return None
        same = (np.full(len(owners), value) for value in (width, has_z, kind))
        return Runs(owners, starts + head, sizes, *same)

    def _parsed(self) -> Runs:
        runs: list[int] = []
        bounds = self._bounds.tolist()
        for owner, (start, end) in enumerate(zip(bounds, bounds[1:])):
            if start < end:
                _parse(self._bytes, start, end, owner, runs)
        return Runs(*np.array(runs, np.int64).reshape(-1, len(Runs._fields)).T)


def _parse(data: bytes, at: int, end: int, owner: int, runs: list[int]) -> None:
    # Members follow their collection's header, so a count of those still due replaces recursion.
    due = 1
    while due and at + _HEADER.size + _COUNT.size <= end:
        order, code = _HEADER.unpack_from(data, at)
        if order != 1 or code not in _TYPES:
            raise InputError(f"A geometry has an unknown WKB type: {code}, in byte order {order}.")
        kind, width, has_z = _TYPES[code]
        due, at = due - 1, at + _HEADER.size
        if kind == POINT:
            runs += (owner, at, 1, width, has_z, POINT)
            at += width
            continue
        members = 1
        if kind not in (LINE, ARCS):
            members, at = _COUNT.unpack_from(data, at)[0], at + _COUNT.size
        if kind in _COLLECTIONS:
            due += members
            continue
        while members and at + _COUNT.size <= end:
            size, at = _COUNT.unpack_from(data, at)[0], at + _COUNT.size
            runs += (owner, at, size, width, has_z, ARCS if kind == ARCS else LINE)
            members, at = members - 1, at + size * width
        due += members
    if due or at != end:
        raise InputError("A geometry is damaged: its WKB is not as long as its counts say.")


def _at_every_byte(buffer: bytes | bytearray, kind: str) -> Array:
    """A view whose item i starts at byte i, since WKB aligns nothing."""
    count = max(len(buffer) - np.dtype(kind).itemsize + 1, 0)
    return np.ndarray((count,), kind, buffer, strides=(1,)) if count else np.empty(0, kind)


def _split(joined: bytes, bounds: Array) -> list[bytes]:
    sizes = np.diff(bounds)
    if len(joined) and (sizes == sizes[0]).all():  # as in every layer of points
        return list(np.frombuffer(joined, f"V{sizes[0]}").tolist())
    cuts = bounds.tolist()
    return [joined[start:end] for start, end in zip(cuts, cuts[1:])]
