"""Measures tiles against the formula, and settles for nothing that misses it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...numerics import Array, lengths
from .building import MOST_LOSS, build
from .formula import Formula
from .levels import Problem
from .tiles import Tiles

# Metres of error that the known losses don't explain. This part is only sampled, so it gets a
# quarter of what they leave of 0.1 mm.
_MOST_UNEXPLAINED = (1e-4 - MOST_LOSS) / 4
_GRADES = ((32, 10), (48, 14))  # cells along a tile's side, and the order of the splines
_FEW_CENTRES = 16  # up to here, the formula is as quick
_CHECKED_TERMS = 500_000


def fast_sum(formula: Formula) -> Callable[[Array], Array]:
    """The cheapest function of positions that agrees with the formula: at worst, the formula."""
    if len(formula.centres) <= _FEW_CENTRES:
        return formula
    for cells, order in _GRADES:
        built = build(Problem(formula, cells, order))
        if built and _agree(*built):
            return built[0]
    return formula


def _agree(tiles: Tiles, roughest: list[Array]) -> bool:
    """Tries the tiles at their roughest spots, and at the heaviest centres."""
    # The sorts of tile take turns, the worst of each first, so that no level goes unchecked.
    turns = [np.argsort(np.argsort(-lengths(each[:, 2:]), kind="stable")) for each in roughest]
    count = max(len(roughest), _CHECKED_TERMS // len(tiles.formula.centres))
    numbers = np.argsort(np.concatenate(turns), kind="stable")[:count]
    spots, losses = np.hsplit(np.vstack(roughest)[numbers], [2])
    unexplained = tiles.within(numbers, spots.T)[0] - tiles.formula(spots) - losses
    heaviest = tiles.formula.centres[np.argsort(-lengths(tiles.formula.weights), kind="stable")[:8]]
    errors = tiles(heaviest) - tiles.formula(heaviest)
    return bool(
        lengths(unexplained).max() <= _MOST_UNEXPLAINED
        and lengths(errors).max() <= MOST_LOSS + _MOST_UNEXPLAINED
    )
