"""Convolves the weights with a smoothed kernel by FFT, for the tiles of one size at a time."""

from __future__ import annotations

import numpy as np
from scipy import fft
from scipy.sparse import coo_matrix, csc_matrix
from scipy.special import erfc

from ...numerics import Array
from . import splines
from .formula import Formula
from .smoothing import Radial, Smoothed
from .tiles import BAND, LIST_CELLS

ROOTS = 4  # tiles along the side of the first level
QUARTERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
_SPREAD_AT_ONCE = 2048
_COVER = 2.2  # that side over the extent of the centres


class Problem:
    """A kernel sum, the square that its tiles cover, and how carefully they are built."""

    def __init__(self, formula: Formula, cells: int, order: int) -> None:
        self.formula = formula
        self.cells = cells  # along a tile's side
        self.order = order  # of the splines that pass from level to level
        low, high = formula.centres.min(axis=0), formula.centres.max(axis=0)
        self.width = _COVER * max(float((high - low).max()), 1.0)
        self.corner = (low + high - self.width) / 2

    def spacing(self, depth: int) -> float:
        return self.width / (ROOTS * self.cells * 2.0**depth)

    def handed_on(self, depth: int) -> Smoothed:
        """The kernel whose sum a tile of this depth gives to its quarters."""
        return Smoothed(self.formula.kernel, self.cells / 4, self.spacing(depth), self.order)

    def root_field(self) -> Array:
        """(1, k, side, side): the spline that the first level inherits, over the whole square."""
        cells, spacing = ROOTS * self.cells, self.spacing(0)
        # Past the longest distance in use the kernel is tapered, or the FFT would ring.
        longest, taper = cells * (1 + 1 / _COVER) / 2 + self.order / 2, self.cells * 0.75
        size = fft.next_fast_len(int(2 * (longest + 2 * taper)), real=True)
        window = erfc(5.5 * ((_lags(size) - longest) / taper - 1)) / 2
        samples = _sampled(self.handed_on(-1), size, spacing) * np.outer(window, window)
        places = (self.formula.centres - self.corner) / spacing
        charges = _spread(
            places, np.zeros(len(places), int), 1, self.formula.weights, cells, self.order
        )
        spectrum = fft.rfft2(charges, (size, size)) * _transfer(samples, self.order)
        side = cells + self.order - 1
        field = fft.irfft2(spectrum, (size, size))[..., :side, :side]
        if self.formula.polynomial is not None:
            # A spline blurs by the Laplacian, so a harmonic function is its own coefficients.
            nodes = np.indices((side, side)).reshape(2, -1).T - (self.order / 2 - 1)
            field += self.formula.polynomial(self.corner + nodes * spacing).T.reshape(field.shape)
        return field


class Level:
    """The tiles of one size, and the centres within half a tile of them.

    Centres are gathered in blocks: squares of a tile's size, centred on the tiles' corners.
    """

    def __init__(self, problem: Problem, depth: int, places: Array, members: Array) -> None:
        self.places = places  # (tiles, 2), counted in tiles from the corner
        self.spacing = spacing = problem.spacing(depth)
        self.cells, self.order = cells, order = problem.cells, problem.order
        shifted = (problem.formula.centres[members] - problem.corner) / spacing + cells / 2
        homes = (shifted / cells).astype(np.int64)
        keys, blocks = np.unique(_key(places[:, None] + QUARTERS), return_inverse=True)
        found = np.minimum(np.searchsorted(keys, _key(homes)), len(keys) - 1)
        kept = np.flatnonzero(keys[found] == _key(homes))
        kept = kept[np.argsort(found[kept], kind="stable")]
        self.members, self.homes = members[kept], found[kept]
        self.within = (shifted - homes * cells)[kept]
        self.blocks = blocks.reshape(-1, 4)  # of each tile
        self.sizes = np.bincount(self.homes, minlength=len(keys))
        weights = problem.formula.weights[self.members]
        self.charges = _spread(self.within, self.homes, len(keys), weights, cells, order)
        self.inherited = _sampled(problem.handed_on(depth - 1), 2 * cells, spacing)

    def crowding(self) -> Array:
        """For each tile, the sum over its centres of how many others lie about them, per cell."""
        patches = (self.within * (4 / self.cells)).astype(int)
        patches = (self.homes * 4 + patches[:, 0]) * 4 + patches[:, 1]
        counts = np.bincount(patches, minlength=16 * len(self.sizes)).reshape(-1, 4, 4)
        pairs = counts * (counts - 1) / (self.cells / 4) ** 2
        inner = slice(2, None), slice(2)
        quarters = [
            pairs[blocks, inner[i], inner[j]] for blocks, (i, j) in zip(self.blocks.T, QUARTERS)
        ]
        return np.sum(quarters, axis=(0, 2, 3))

    def transfer(self, smoothed: Smoothed) -> Array:
        """The filter that takes a tile from the inherited smoothing to this one."""
        samples = _sampled(smoothed, 2 * self.cells, self.spacing)
        return _transfer(samples - self.inherited, self.order)

    def detail(self, tiles: Array, transfer: Array) -> Array:
        """(tiles, k, side, side): the coefficients of what that filter adds."""
        cells, (_, columns, side, _) = self.cells, self.charges.shape
        result = np.zeros((len(tiles), columns, side, side))
        occupied = self.sizes[self.blocks[tiles]].any(axis=1)
        if not occupied.any():
            return result
        charges = np.zeros((occupied.sum(), columns, cells + side, cells + side))
        for blocks, (i, j) in zip(self.blocks[tiles[occupied]].T, QUARTERS * cells):
            charges[..., i : i + side, j : j + side] += self.charges[blocks]
        # The detail reaches half a tile, so a period of two tiles keeps repeats out of this one.
        period, spill = 2 * cells, side - cells
        charges[..., :spill, :] += charges[..., period:, :]
        charges[..., :spill] += charges[..., period:]
        spectrum = fft.rfft2(charges[..., :period, :period])
        spectrum *= transfer
        own = slice(cells // 2, cells // 2 + side)
        lines = fft.ifft(spectrum, axis=2, overwrite_x=True)[:, :, own]
        result[occupied] = fft.irfft(lines, period)[..., own]
        return result

    def near_lists(self, tiles: Array, radius: float) -> tuple[Array, Array]:
        """For every square of these tiles, how many centres are within the radius, and which."""
        blocks = self.blocks[tiles].ravel()
        sizes = self.sizes[blocks]
        owners = np.repeat(np.arange(len(blocks)), sizes)
        rows = (np.cumsum(self.sizes)[blocks] - np.cumsum(sizes))[owners] + np.arange(len(owners))
        places = (self.within[rows] + (QUARTERS[owners % 4] - 0.5) * self.cells) / LIST_CELLS
        across, reach = self.cells // LIST_CELLS, (radius + 2 * BAND) / LIST_CELLS
        close = np.maximum(*np.abs(places.T - across / 2)) < across / 2 + reach
        places, owners, rows = places[close].T, owners[close] // 4, rows[close]
        squares = np.floor(places - reach) + np.arange(int(2 * reach) + 2)[:, None, None]
        gaps = np.maximum(np.abs(squares + 0.5 - places) - 0.5, 0) ** 2
        gaps[(squares < 0) | (squares >= across)] = np.inf
        near = gaps[:, None, 0] < reach**2 - gaps[None, :, 1]
        squares = squares.astype(np.int32)
        lines = owners.astype(np.int32) * across + squares[:, None, 0]
        lists = (lines * across + squares[None, :, 1])[near]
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
    steps = np.add.outer(side * np.arange(order), np.arange(order)).ravel().astype(np.int32)
    charges = np.zeros((weights.shape[1], count * side**2))
    for start in range(0, len(places), _SPREAD_AT_ONCE):
        rows = slice(start, start + _SPREAD_AT_ONCE)
        cell = places[rows].astype(np.intp)
        firsts = (blocks[rows] * side + cell[:, 0]) * side + cell[:, 1]
        low, high = firsts.min(), firsts.max() + steps[-1] + 1
        nodes = (firsts - low).astype(np.int32)[:, None] + steps
        along_x, along_y = splines.basis((places[rows] - cell).T, order).transpose(1, 2, 0).copy()
        shares = np.einsum("ni,nj->nij", along_x, along_y)
        bounds = np.arange(len(nodes) + 1, dtype=np.int32) * order**2
        matrix = csc_matrix((shares.ravel(), nodes.ravel(), bounds), (high - low, len(nodes)))
        for charge, column in zip(charges, weights[rows].T):
            charge[low:high] += matrix @ column
    return charges.reshape(-1, count, side, side).swapaxes(0, 1)


def _lags(size: int) -> Array:
    """How far each node of a periodic grid is from the first."""
    return np.minimum(np.arange(size), size - np.arange(size))


def _sampled(kernel: Radial, size: int, spacing: float) -> Array:
    squares = (np.arange(size // 2 + 1) * spacing) ** 2
    return kernel(np.add.outer(squares, squares))[_lags(size)][:, _lags(size)]


def _transfer(samples: Array, order: int) -> Array:
    """Convolves with the samples, and undoes the blur of spreading and of evaluating by splines."""
    return fft.rfft2(samples).real / splines.response(len(samples), 2 * order)
