import numpy as np
import pytest

from datumfit.core.interpolators.summation import building, checking, levels
from datumfit.core.interpolators.summation.checking import fast_sum
from datumfit.core.interpolators.summation.formula import Formula
from datumfit.core.interpolators.summation.tiles import BAND, OUTSIDE, Tiles
from datumfit.core.numerics import lengths

RANDOM = np.random.RandomState(0)
CENTRES = RANDOM.normal(size=(200, 2)) * 10 ** RANDOM.uniform(2, 4, (200, 1))
WEIGHTS = RANDOM.normal(0, 1e-3, (200, 2))
POSITIONS = np.repeat(CENTRES, 20, axis=0) * RANDOM.normal(1, 0.3, (4000, 2))
CONES = Formula(CENTRES, WEIGHTS, np.sqrt)


def worst_error(evaluate, kernel=np.sqrt):
    return lengths(evaluate(POSITIONS) - Formula(CENTRES, WEIGHTS, kernel)(POSITIONS)).max()


@pytest.mark.parametrize("along", [0, 0.37, 1])
@pytest.mark.parametrize("axis", [0, 1])
def test_there_is_no_seam_at_any_edge_or_corner(axis, along):
    tiles = fast_sum(CONES)
    corners, sides = tiles.frames[:2].T, tiles.frames[2, :, None] * tiles.cells
    assert len(np.unique(sides)) > 3
    across = np.eye(2)[axis]
    for edge in (0, 1):
        for band in np.array([-1, 0, 1]) * BAND * tiles.finest:
            spots = corners + sides * (edge * across + along * across[::-1]) + band * across
            jumps = tiles(spots + 1e-8 * across) - tiles(spots - 1e-8 * across)
            assert lengths(jumps).max() < 1e-9


def test_what_exceeds_the_memory_limit_is_left_to_the_formula(monkeypatch):
    monkeypatch.setattr(building, "_MOST_BYTES", 2e6)
    tiles = fast_sum(CONES)
    assert tiles.coefficients.nbytes < 2e6
    assert 0 < np.mean(tiles.tree.find(POSITIONS.T) == OUTSIDE) < 1
    assert worst_error(tiles) < 1e-4


def test_a_miss_is_built_again_with_more_care(monkeypatch):
    monkeypatch.setattr(checking, "_GRADES", ((16, 6), (32, 12)))
    tiles = fast_sum(CONES)
    assert tiles.cells == 32
    assert worst_error(tiles) < 1e-4


def test_a_smooth_error_in_the_tiles_is_caught(monkeypatch):
    right = levels.Problem.root_field
    monkeypatch.setattr(levels.Problem, "root_field", lambda problem: right(problem) + 3e-5)
    assert worst_error(fast_sum(CONES)) == 0


def test_a_kernel_that_is_rough_away_from_its_centre_gets_the_formula(monkeypatch):
    monkeypatch.setattr(building, "_MOST_BYTES", 1e7)

    def cone(squares):
        return np.maximum(8000 - np.sqrt(squares), 0)

    evaluate = fast_sum(Formula(CENTRES, WEIGHTS, cone))
    assert not isinstance(evaluate, Tiles)
    assert worst_error(evaluate, cone) == 0
