"""Progress and cancelling, for work that may run in a background task."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from .errors import CancelledError


@dataclass(frozen=True)
class Progress:
    """Call it with the share of the work done, 0 to 1. It raises once the user has cancelled."""

    report: Callable[[float], object] = lambda share: None
    cancelled: Callable[[], bool] = lambda: False
    start: float = 0.0
    end: float = 1.0

    def __call__(self, share: float) -> None:
        if self.cancelled():
            raise CancelledError
        self.report(self._overall(share))

    def between(self, start: float, end: float) -> Progress:
        """The progress of a stage that takes this stretch of the work."""
        return replace(self, start=self._overall(start), end=self._overall(end))

    def step(self, index: int, count: int) -> Progress:
        """The progress of one of `count` equal stages."""
        return self.between(index / count, (index + 1) / count)

    def _overall(self, share: float) -> float:
        return self.start + share * (self.end - self.start)


SILENT = Progress()
