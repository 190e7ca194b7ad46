"""What every network and interpolator is given and gives back. None of them knows of datums.

A learner is `learn(samples, settings, progress) -> Learned`, named by its catalogue entry.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from .numerics import Array


@dataclass(frozen=True, eq=False)
class Samples:
    """What the trend leaves at the fit points."""

    # (n, 2) plane metres, not centred. With `use_height`, the source height is a third column.
    inputs: Array
    # (n, 1), (n, 2) or (n, 3) metres.
    values: Array
    # (n,) stated standard deviations in metres, or None.
    sigma: Array | None
    # (n,) labels: marks close together share one, and inner validation must not part them.
    groups: Array
    ids: tuple[str, ...]
    seed: int
    # (n,) the outer cross-validation's fold of each point; None within a fold.
    folds: Array | None = None
    # (n,) points that the user vouches for, which are never to be weighted down as doubtful.
    held: Array | None = None


class Surface(Protocol):
    """A learned correction: a frozen dataclass marked `@stored`."""

    def predict(self, inputs: Array) -> Array:
        """(m, k) metres: continuous, finite, and the same to the last bit in any batch."""


@dataclass(frozen=True, eq=False)
class Learned:
    surface: Surface
    # What was chosen or measured, as label: text or number, for the dock and the report.
    details: Mapping[str, str | float] = field(default_factory=dict)
    # Arrays for the studies' figures, such as a loss curve. They are not saved.
    traces: Mapping[str, Any] = field(default_factory=dict)
    # (n, k): each point predicted from the other `samples.folds`. It spares a refit per fold, so it
    # is given only with so many points that tuning on all of them flatters nothing.
    fold_predictions: Array | None = None
