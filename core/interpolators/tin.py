"""Linear interpolation in the Delaunay triangles, with a skirt of triangles that falls to zero."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import Delaunay

from ..correction import Learned, Samples
from ..numerics import Array, lengths, picked, rms
from ..progress import Progress
from ..settings import Settings
from ..storage import stored
from .drift import NARROWEST
from .triangle_finder import TriangleFinder
from .validation import require, require_numbers

_SKIRT_WIDTH = 3.0  # times the points' RMS distance from their centre
_WIDEST_FAN_ANGLE = 0.5  # radians, of a skirt triangle at a corner of the hull
_CHUNK = 131_072
_RING = np.exp(2j * np.pi * np.arange(12) / 12).view(float).reshape(-1, 2)


@stored("tin")
@dataclass(frozen=True, eq=False)
class Tin:
    """Linear in each triangle and zero outside them all. Together they form a convex polygon."""

    vertices: Array  # (m, 2): the marks, then vertices about them
    triangles: Array  # (t, 3) rows of `vertices`, anticlockwise
    values: Array  # (m, k), zero except at the marks
    marks: int

    def __post_init__(self) -> None:
        require_numbers("vertices", self.vertices, None, 2)
        require_numbers("vertices' values", self.values, len(self.vertices), None)
        require_numbers("triangles", self.triangles, None, 3, kind="i")
        count = len(self.vertices)
        require(
            self.triangles.min() >= 0 and self.triangles.max() < count and 0 < self.marks <= count,
            "the TIN refers to vertices that it lacks",
        )

    @property
    def sloping(self) -> Array:
        """A mask of the triangles that are not zero throughout."""
        return np.asarray(self.values[self.triangles].any(axis=(1, 2)))

    def predict(self, inputs: Array) -> Array:
        result = np.zeros((len(inputs), self.values.shape[1]))
        for start in range(0, len(inputs), _CHUNK):
            for rows, triangles, shares in self._finder.find(inputs[start : start + _CHUNK]):
                corners = picked(self.values, picked(self.triangles, triangles).T)
                corners *= shares[..., None]
                result[start + rows] = corners[0] + corners[1] + corners[2]
        return result

    def less(self, function: Callable[[Array], Array]) -> Tin:
        """The TIN of what this function leaves at the marks."""
        values = self.values.copy()
        values[: self.marks] -= function(self.vertices[: self.marks])
        return replace(self, values=values)

    @cached_property
    def _finder(self) -> TriangleFinder:
        marks = self.vertices[: self.marks]
        return TriangleFinder(self.vertices, self.triangles, self.sloping, marks)


def learn(samples: Samples, settings: Settings, progress: Progress) -> Learned:
    progress(0)
    tin = triangulate(samples.inputs, samples.values, samples.sigma)
    details = {"Triangles": int((tin.triangles < tin.marks).all(axis=1).sum())}
    if merged := len(samples.inputs) - tin.marks:
        details["Points merged with another at the same place"] = merged
    return Learned(tin, details)


def triangulate(positions: Array, values: Array, sigma: Array | None = None) -> Tin:
    marks, values = _merge_coincident(positions, values, sigma)
    centred = marks - marks.mean(axis=0)
    width = _SKIRT_WIDTH * max(rms(lengths(centred)), 1.0)
    spreads, axes = np.linalg.eigh(centred.T @ centred)
    if spreads[0] <= NARROWEST**2 * spreads[1]:
        # A corridor's hull has sides as long as itself, which know nothing of the marks between.
        ring = (lengths(centred).max() + width) * _RING @ axes.T
        edge = marks.mean(axis=0) + ring
        triangles = Delaunay(np.vstack([centred, ring])).simplices.astype(int)
    else:
        inner, hull = _triangles_and_hull(centred)
        edge, skirt = _skirt(marks, hull, width)
        triangles = np.vstack([inner, skirt])
    values = np.vstack([values, np.zeros((len(edge), values.shape[1]))])
    return Tin(np.vstack([marks, edge]), triangles, values, len(marks))


def _merge_coincident(positions: Array, values: Array, sigma: Array | None) -> tuple[Array, Array]:
    """The distinct positions, each with the weighted mean of its values."""
    marks, labels = np.unique(positions, axis=0, return_inverse=True)
    labels = labels.ravel()
    weights = np.ones(len(labels)) if sigma is None else sigma**-2.0
    shares = weights / np.bincount(labels, weights)[labels]
    means = [np.bincount(labels, shares * column) for column in values.T]
    return marks, np.column_stack(means)


def _triangles_and_hull(centred: Array) -> tuple[Array, Array]:
    """The hull runs anticlockwise."""
    delaunay = Delaunay(centred)
    triangles = delaunay.simplices.astype(int)
    rows, opposite = np.nonzero(delaunay.neighbors < 0)
    following = dict(zip(triangles[rows, opposite - 2], triangles[rows, opposite - 1]))
    hull = [min(following)]
    for _ in range(len(following) - 1):
        hull.append(following[hull[-1]])
    return triangles, np.array(hull)


def _skirt(marks: Array, hull: Array, width: float) -> tuple[Array, Array]:
    """Vertices at the ends of rays that fan out from the hull, and the triangles that join them."""
    sides = (marks[hull] - marks[np.roll(hull, 1)]) @ [1, 1j]  # each arrives at its vertex
    turns = np.abs(np.angle(np.roll(sides, -1) * sides.conj()))
    counts = 1 + (turns / _WIDEST_FAN_ANGLE).astype(int)
    shares = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
    headings = np.repeat(np.angle(sides), counts) + shares * np.repeat(turns, counts)
    roots = np.repeat(hull, counts)
    edge = marks[roots] + width * np.column_stack([np.sin(headings), -np.cos(headings)])
    ends = len(marks) + np.arange(len(roots))
    next_roots, next_ends = np.roll(roots, -1), np.roll(ends, -1)
    outer = np.column_stack([roots, ends, next_ends])
    inner = np.column_stack([roots, next_ends, next_roots])[roots != next_roots]
    return edge, np.vstack([outer, inner])
