"""The studies' catalogue entries. Standard library only: QGIS reads these at start-up."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

from ..networks.entries import BP, CNN, GRNN, RBF
from ..settings import Method, Setting


@dataclass(frozen=True)
class Study:
    """A paper's experiment. The module of the same name as its id runs it."""

    id: str
    label: str
    help: str
    job: Literal["horizontal", "height"]
    settings: tuple[Setting, ...]


def _borrowed(method: Method, **defaults: Any) -> tuple[Setting, ...]:
    """Some of a network's settings, with the paper's values as defaults."""
    settings = {setting.id: setting for setting in method.settings}
    return tuple(replace(settings[name], default=value) for name, value in defaults.items())


def _drawing(check_share: float) -> tuple[Setting, ...]:
    return (
        Setting(
            "check_share",
            "Share of check points",
            "Where no check points are marked, this share of the points is drawn at random. The "
            "default is the paper's.",
            "number",
            check_share,
            0.01,
            0.99,
        ),
        Setting(
            "seed",
            "Seed",
            "Fixes the draw of check points and the starting weights.",
            "integer",
            0,
            0,
            2**31 - 1,
        ),
    )


_SPREAD_STEP = Setting(
    "spread_step",
    "Spread step",
    "Every multiple of this spread is tried. Unless set it is a round step that suits the area: "
    "the paper's 1,000 m for an area like the paper's.",
    "number",
    minimum=0.001,
    maximum=1e8,
    unit="m",
)
_TOLERANCE = Setting(
    "tolerance",
    "Tolerance",
    "A check point passes if its horizontal error is no larger than this.",
    "number",
    0.1,
    0.0001,
    1e6,
    unit="m",
)

STUDIES: dict[str, Study] = {
    study.id: study
    for study in (
        Study(
            "normalizers",
            "Eight normalisers under the GRNN",
            "Cakir and Konakoglu (2019): a GRNN learns the coordinate differences, once with each "
            "way of scaling its inputs and outputs.",
            "horizontal",
            (*_borrowed(GRNN, range_low=-1.0, range_high=1.0), *_drawing(0.21)),
        ),
        Study(
            "differences",
            "BP on differences against four and seven parameters",
            "Song and Hu: a small BP network learns the coordinate differences, and is compared "
            "with the Helmert and Bursa-Wolf transformations.",
            "horizontal",
            (
                *_borrowed(
                    BP, hidden=2, trainer="levenberg_marquardt", epochs=1000, goal=0.03, restarts=10
                ),
                *_drawing(0.86),
            ),
        ),
        Study(
            "trainers",
            "BP trainers for height anomaly",
            "Wei (2016): one BP network learns the height anomaly with each of nine trainers, "
            "beside the quadratic surface.",
            "height",
            (
                *_borrowed(BP, hidden=3, epochs=2000, goal=1e-5, restarts=3, use_height=False),
                *_drawing(0.37),
            ),
        ),
        Study(
            "rbf_search",
            "RBF search over spread and neurons",
            "Su and Lin (2011): an RBF network learns the height anomaly with every pair of "
            "spread and number of neurons.",
            "height",
            (
                _SPREAD_STEP,
                *_borrowed(RBF, least_neurons=2, most_neurons=10, goal=0.0),
                *_drawing(0.31),
            ),
        ),
        Study(
            "cnn",
            "CNN against BP and the classical method",
            "Cui and Zhao: a convolutional network learns the transformation from images of the "
            "positions, and is compared with BP and the Helmert transformation.",
            "horizontal",
            (_TOLERANCE, *_borrowed(CNN, epochs=None, goal=0.0), *_drawing(0.33)),
        ),
    )
}
