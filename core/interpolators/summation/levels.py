"""Builds the tiles of a kernel sum, from the coarsest level to the finest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.sparse import coo_matrix, csc_matrix
from scipy.special import erfc

from ...numerics import Array
from . import splines
from .smoothing import NearTable, Radial, Smoothed
from .tiles import BAND, LIST_CELLS, ORDER, Quadtree, Tiles

_ROOTS = 4  # tiles along the side of the first level
_COVER = 2.2  # that side over the extent of the centres
_DEEPEST = 16
_MOST_BYTES = 100e6  # of spline coefficients
_SPLINE_ERROR = 2e-5  # metres that a tile may lose when its spline is lowered for evaluation
# A tile is divided where near terms would cost a million positions, spread like the centres, more
# time than four new tiles do. This is the break-even count of pairs, per centre of the whole sum.
_PAIRS_WORTH_DIVIDING = 0.05
_QUARTERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


@dataclass(frozen=True)
class Grade:
    """How carefully the levels are built."""

    cells: int  # along a tile's side
    order: int  # of the splines that pass from level to level
    # In cells, with the degree of the smoothing. A tile takes the first that is accurate enough, and
    # hands on the last, which is a quarter of its side.
    radii: tuple[tuple[float, int], ...]


class Builder:
    def __init__(self, centres: Array, weights: Array, kernel: Radial, grade: Grade) -> None:
        self.centres, self.weights, self.kernel, self.grade = centres, weights, kernel, grade
        low, high = centres.min(axis=0), centres.max(axis=0)
        self.width = _COVER * max(float((high - low).max()), 1.0)
        self.corner = (low + high - self.width) / 2
        self.frames: list[Array] = []
        self.coefficients: list[Array] = []
        self.smoothings: list[Smoothed] = []
        self.lists: list[tuple[Array, Array]] = []
        self.count = 0
        # Rows of x, y and an estimate of the error there: one array for each level.
        self.suspects: list[Array] = []

    def build(self, formula: Callable[[Array], Array]) -> Tiles:
        cells = self.grade.cells
        spacing = self.width / (_ROOTS * cells)
        radius, degree = self.grade.radii[-1]
        inherited = Smoothed(self.kernel, 2 * radius * spacing, degree)
        places = np.indices((_ROOTS, _ROOTS)).reshape(2, -1).T
        fields = self._roots(inherited, spacing)
        members = np.arange(len(self.centres))
        entries, branches = [], 0
        for depth in range(_DEEPEST + 1):
            level = _Level(self, spacing, places, members, inherited)
            numbers = self._settle(level, fields, last=depth == _DEEPEST)
            divided = np.flatnonzero(numbers < 0)
            numbers[divided] = -2 - branches - np.arange(len(divided))
            branches += len(divided)
            entries.append(numbers)
            if not len(divided):
                break
            inherited = Smoothed(self.kernel, radius * spacing, degree)
            fields = fields[divided] + level.detail(divided, inherited)
            self._inspect(fields, places[divided], spacing)
            halving = splines.halving(cells, self.grade.order)
            fields = _cut(halving @ fields @ halving.T, 2, cells)
            places = (2 * places[divided, None] + _QUARTERS).reshape(-1, 2)
            members, spacing = level.members, spacing / 2
        return self._assemble(formula, np.concatenate(entries), spacing)

    def _roots(self, smoothed: Smoothed, spacing: float) -> Array:
        """The whole smoothed sum on the first level."""
        order, cells = self.grade.order, _ROOTS * self.grade.cells
        # Past the longest distance in use the kernel is tapered, or the FFT would ring.
        longest, taper = cells * (1 + 1 / _COVER) / 2 + 1, 15
        size = fft.next_fast_len(int(2 * (longest + 2 * taper)), real=True)
        window = erfc(5.5 * ((_lags(size) - longest) / taper - 1)) / 2
        samples = _sampled(smoothed, size, spacing) * np.outer(window, window)
        places = (self.centres - self.corner) / spacing
        charges = _spread(places, np.zeros(len(places), int), 1, self.weights, cells, order)
        spectrum = fft.rfft2(charges, (size, size)) * _transfer(samples, order)
        side = cells + order - 1
        return _cut(fft.irfft2(spectrum, (size, size))[..., :side, :side], _ROOTS, self.grade.cells)

    def _settle(self, level: _Level, fields: Array, last: bool) -> Array:
        """Finishes the tiles that need no dividing. Gives their numbers, and -1 for the others."""
        numbers = np.full(len(fields), -1)
        room = _MOST_BYTES / fields[0].nbytes - self.count - len(fields)
        last = last or room < 3 * len(fields)
        crowded = level.pairs() > _PAIRS_WORTH_DIVIDING * len(self.centres)
        waiting = np.flatnonzero(last | ~crowded)
        nearest, _ = splines.lowering(self.grade.cells, self.grade.order, ORDER)
        for radius, degree in self.grade.radii:
            if not len(waiting):
                break
            smoothed = Smoothed(self.kernel, radius * level.spacing, degree)
            trial = fields[waiting] + level.detail(waiting, smoothed)
            limit = np.inf if last and radius == self.grade.radii[-1][0] else _SPLINE_ERROR
            good = self._inspect(trial, level.places[waiting], level.spacing, limit)
            done, waiting = waiting[good], waiting[~good]
            if not len(done):
                continue
            numbers[done] = self.count + np.arange(len(done))
            self.count += len(done)
            corners = self.corner + level.places[done] * (self.grade.cells * level.spacing)
            self.frames.append(np.vstack([corners.T, np.full(len(done), level.spacing)]))
            self.coefficients.append(np.moveaxis(nearest @ trial[good] @ nearest.T, 1, -1))
            self.smoothings.append(smoothed)
            self.lists.append(level.near_lists(done, radius))
        return numbers

    def _inspect(
        self, fields: Array, places: Array, spacing: float, limit: float = np.inf
    ) -> Array:
        """Which tiles keep their error within the limit. Notes the worst spot of each that does."""
        cells, order = self.grade.cells, self.grade.order
        _, loss = splines.lowering(cells, order, ORDER)
        inner = slice(order // 2 - 1, order // 2 + cells)
        along_x = np.abs(loss @ fields[..., inner]).max(axis=1).reshape(len(fields), -1)
        along_y = np.abs(loss @ fields[..., inner, :].swapaxes(2, 3)).max(axis=1)
        along_y = along_y.reshape(len(fields), -1)
        worst_x, worst_y = along_x.max(axis=1), along_y.max(axis=1)
        spot_x = np.column_stack(np.divmod(along_x.argmax(axis=1), cells + 1)) * [0.5, 1]
        spot_y = np.column_stack(np.divmod(along_y.argmax(axis=1), cells + 1)) * [0.5, 1]
        spots = np.where((worst_x > worst_y)[:, None], spot_x, spot_y[:, ::-1])
        errors = worst_x + worst_y
        good = ~(errors > limit)
        spots = self.corner + (places * cells + spots) * spacing
        self.suspects.append(np.column_stack([spots, errors])[good])
        return good

    def _assemble(self, formula: Callable[[Array], Array], entries: Array, finest: float) -> Tiles:
        roots, branches = np.split(entries, [_ROOTS**2])
        table = NearTable.of(self.smoothings)
        counts, centres = (np.concatenate(parts) for parts in zip(*self.lists))
        return Tiles(
            formula=formula,
            centres=self.centres,
            weights=self.weights,
            tree=Quadtree(
                self.corner, self.width, roots.reshape(_ROOTS, -1), branches.reshape(-1, 2, 2)
            ),
            cells=self.grade.cells,
            frames=np.hstack(self.frames),
            coefficients=np.ascontiguousarray(np.concatenate(self.coefficients)),
            near_table=table,
            near_offsets=np.repeat(table.offsets, [len(part) for part in self.coefficients]),
            near_starts=np.concatenate([[0], np.cumsum(counts)]),
            near_centres=centres.astype(np.int32),
            finest=finest,
        )


class _Level:
    """The tiles of one size, and the centres within half a tile of them.

    Centres are gathered in blocks: squares of a tile's size, centred on the tiles' corners.
    """

    def __init__(
        self, builder: Builder, spacing: float, places: Array, members: Array, inherited: Smoothed
    ) -> None:
        self.spacing, self.places = spacing, places
        self.cells, self.order = cells, order = builder.grade.cells, builder.grade.order
        shifted = (builder.centres[members] - builder.corner) / spacing + cells / 2
        homes = (shifted / cells).astype(np.int64)
        keys, blocks = np.unique(_key(places[:, None] + _QUARTERS), return_inverse=True)
        found = np.minimum(np.searchsorted(keys, _key(homes)), len(keys) - 1)
        kept = np.flatnonzero(keys[found] == _key(homes))
        kept = kept[np.argsort(found[kept], kind="stable")]
        self.members, self.homes = members[kept], found[kept]
        self.within = (shifted - homes * cells)[kept]
        self.blocks = blocks.reshape(-1, 4)  # of each tile
        self.sizes = np.bincount(self.homes, minlength=len(keys))
        weights = builder.weights[self.members]
        self.charges = _spread(self.within, self.homes, len(keys), weights, cells, order)
        self.size = fft.next_fast_len(2 * cells + order - 1, real=True)
        self.inherited = _sampled(inherited, self.size, spacing)

    def pairs(self) -> Array:
        """Roughly how many pairs of centres in each tile are near each other."""
        patches = (self.within * (4 / self.cells)).astype(int)
        patches = (self.homes * 4 + patches[:, 0]) * 4 + patches[:, 1]
        counts = np.bincount(patches, minlength=16 * len(self.sizes)).reshape(-1, 4, 4)
        pairs = 2 * counts * (counts - 1)
        inner = slice(2, None), slice(2)
        return sum(
            pairs[blocks, inner[i], inner[j]].sum(axis=(1, 2))
            for blocks, (i, j) in zip(self.blocks.T, _QUARTERS)
        )

    def detail(self, tiles: Array, smoothed: Smoothed) -> Array:
        """The spline coefficients that take these tiles from the inherited smoothing to this one."""
        samples = _sampled(smoothed, self.size, self.spacing) - self.inherited
        transfer = _transfer(samples, self.order)
        cells, (_, columns, side, _) = self.cells, self.charges.shape
        result = np.zeros((len(tiles), columns, side, side))
        occupied = np.flatnonzero(self.sizes[self.blocks[tiles]].any(axis=1))
        own = slice(cells // 2, cells // 2 + side)
        for start in range(0, len(occupied), 8):  # few enough to stay in the cache
            rows = occupied[start : start + 8]
            charges = np.zeros((len(rows), columns, self.size, self.size))
            for blocks, (i, j) in zip(self.blocks[tiles[rows]].T, _QUARTERS * cells):
                charges[..., i : i + side, j : j + side] += self.charges[blocks]
            spectrum = fft.rfft2(charges)
            spectrum *= transfer
            lines = fft.ifft(spectrum, axis=2, overwrite_x=True)[:, :, own]
            result[rows] = fft.irfft(lines, self.size)[..., own]
        return result

    def near_lists(self, tiles: Array, radius: float) -> tuple[Array, Array]:
        """For every square of these tiles, how many centres are within the radius, and which."""
        blocks = self.blocks[tiles].ravel()
        sizes = self.sizes[blocks]
        owners = np.repeat(np.arange(len(blocks)), sizes)
        rows = (np.cumsum(self.sizes)[blocks] - np.cumsum(sizes))[owners] + np.arange(len(owners))
        places = (self.within[rows] + (_QUARTERS[owners % 4] - 0.5) * self.cells) / LIST_CELLS
        across, reach = self.cells // LIST_CELLS, (radius + 2 * BAND) / LIST_CELLS
        close = np.maximum(*np.abs(places.T - across / 2)) < across / 2 + reach
        places, owners, rows = places[close].T, owners[close] // 4, rows[close]
        squares = np.floor(places - reach) + np.arange(int(2 * reach) + 2)[:, None, None]
        gaps = np.maximum(np.abs(squares + 0.5 - places) - 0.5, 0) ** 2
        gaps[(squares < 0) | (squares >= across)] = np.inf
        near = gaps[:, None, 0] < reach**2 - gaps[None, :, 1]
        squares = squares.astype(np.int32)
        lists = (
            (owners.astype(np.int32) * across + squares[:, None, 0]) * across + squares[None, :, 1]
        )[near]
        centres = np.broadcast_to(self.members[rows].astype(np.int32), near.shape)[near]
        # Converting a sparse matrix is a counting sort.
        entries = centres, (lists, np.arange(len(lists), dtype=np.int32))
        table = coo_matrix(entries, (len(tiles) * across**2, len(lists) + 1)).tocsr()
        return np.diff(table.indptr), table.data


def _key(places: Array) -> Array:
    return (places[..., 0].astype(np.int64) << 32) + places[..., 1]


def _spread(
    places: Array, blocks: Array, count: int, weights: Array, cells: int, order: int
) -> Array:
    """(count, k, side, side): the weights shared among the nodes about their places in blocks."""
    side = cells + order - 1
    cell = places.astype(np.int32)
    first = (blocks.astype(np.int32) * side + cell[:, 0]) * side + cell[:, 1]
    steps = np.add.outer(side * np.arange(order), np.arange(order)).ravel().astype(np.int32)
    along_x, along_y = splines.basis((places - cell).T, order).transpose(1, 2, 0).copy()
    shares = np.einsum("ni,nj->nij", along_x, along_y).ravel()
    bounds = np.arange(len(first) + 1, dtype=np.int32) * order**2
    matrix = csc_matrix(
        (shares, (first[:, None] + steps).ravel(), bounds), (count * side**2, len(first))
    )
    return np.moveaxis((matrix @ weights).reshape(count, side, side, -1), -1, 1)


def _lags(size: int) -> Array:
    """How far each node of a periodic grid is from the first."""
    return np.minimum(np.arange(size), size - np.arange(size))


def _sampled(kernel: Radial, size: int, spacing: float) -> Array:
    squares = (np.arange(size // 2 + 1) * spacing) ** 2
    return kernel(np.add.outer(squares, squares))[_lags(size)][:, _lags(size)]


def _transfer(samples: Array, order: int) -> Array:
    """Convolves with the samples, and undoes the blur of spreading and of evaluating by splines."""
    return fft.rfft2(samples).real / splines.response(len(samples), 2 * order)


def _cut(fields: Array, across: int, cells: int) -> Array:
    """Each field as across × across tiles, which share the coefficients along their edges."""
    side = fields.shape[-1] - (across - 1) * cells
    starts = range(0, across * cells, cells)
    tiles = [fields[..., i : i + side, j : j + side] for i in starts for j in starts]
    return np.stack(tiles, axis=1).reshape(-1, fields.shape[1], side, side)
