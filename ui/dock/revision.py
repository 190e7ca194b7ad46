"""A fit with the user's changes: other points, or another of its ranking's methods. No Qt here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...core.catalogue import METHODS
from ...core.errors import UnsuitableMethodError
from ...core.fitting import refit, with_method
from ...core.model import Model
from ...core.points import CommonPoints
from ...core.progress import Progress
from ...core.results import Fit, PartFit
from ...core.settings import Space
from ..translation import tr


@dataclass(frozen=True, eq=False)
class Revision:
    """What the user wants. `solved` gives it."""

    base: Fit  # the last fit from the points, before any pick: going back to it costs nothing
    points: CommonPoints
    picks: Mapping[Space, str] = field(default_factory=dict)  # a method, or "auto"

    @classmethod
    def of(cls, result: Fit) -> Revision:
        picks = {part.space: part.method for part in result.parts if _was_picked(part)}
        return cls(result, result.points, picks)

    def with_points(self, points: CommonPoints) -> Revision:
        return replace(self, points=points)

    def with_pick(self, space: Space, method: str) -> Revision:
        return replace(self, picks={**self.picks, space: method})

    def solved(self, progress: Progress) -> tuple[Revision, Fit]:
        """The fit, and the revision that later changes start from."""
        base = self.base
        if self.points is not base.points or any(map(self._needs_ranking, base.parts)):
            base = refit(self._ranking_model(), self.points, progress)
            if self.picks and _spaces(base) != _spaces(self.base):
                raise UnsuitableMethodError(
                    tr("The other methods need another frame: fit them from the dialog.")
                )
        result = base
        for part in base.parts:
            method = self.picks.get(part.space, "auto")
            if method not in ("auto", part.method):
                result = with_method(result, method, part.space, progress=progress)
        return replace(self, base=base, points=base.points), result

    def _needs_ranking(self, part: PartFit) -> bool:
        pick = self.picks.get(part.space)
        return not part.reason if pick == "auto" else bool(pick) and not is_ranked(part)

    def _ranking_model(self) -> Model:
        """The model, asking for `auto` wherever there is a pick, so that the ranking stays."""
        model, parts = self.base.model, self.base.parts
        if not self.picks:
            return model
        asked = ["auto" if p.space in self.picks or p.reason else p.method for p in parts]
        # A method picked earlier left its budget in the settings, where it would bind the others.
        budgets = [item for method in METHODS.values() for item in method.ranking_settings.items()]
        settings = {k: v for k, v in model.settings.items() if (k, v) not in budgets}
        if len(parts) == 2:
            settings["height_method"] = asked[1]
        elif parts[0].space == "xyz" and not is_ranked(parts[0]):
            settings.setdefault("trend", "bursa_wolf")  # or a grid would split position and height
        return replace(model, asked_method=asked[0], settings=settings)


def is_ranked(part: PartFit) -> bool:
    return len(part.ranking) > 1


def _was_picked(part: PartFit) -> bool:
    return is_ranked(part) and not part.reason


def _spaces(result: Fit) -> list[Space]:
    return [part.space for part in result.parts]
