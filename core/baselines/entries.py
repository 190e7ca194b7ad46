"""The baselines' catalogue entries, and the points that each needs. Standard library only."""

from __future__ import annotations

from ..settings import Method, Setting, Settings, Space

DEGREE = Setting("degree", "Degree", "The highest power of the coordinates.", "integer", 2, 2, 5)


def _baseline(id: str, label: str, help: str, module: str, *spaces: Space) -> Method:
    settings = (DEGREE,) if id in ("polynomial", "conformal") else ()
    return Method(id, label, help, "baseline", f"baselines.{module}:{id}", settings, spaces)


METHODS: tuple[Method, ...] = (
    _baseline("translation", "Translation", "One shift.", "linear", "position", "xyz"),
    _baseline(
        "rigid",
        "Rigid (shift and rotation)",
        "Keeps every distance as it was measured.",
        "similarity",
        "position",
        "xyz",
    ),
    _baseline(
        "helmert",
        "Helmert (four parameters)",
        "A shift, a rotation and one scale. Keeps every shape.",
        "similarity",
        "position",
    ),
    _baseline(
        "affine",
        "Affine",
        "Adds a second scale and a shear to the Helmert.",
        "affine",
        "position",
        "xyz",
    ),
    _baseline(
        "conformal",
        "Conformal polynomial",
        "A complex polynomial: scale and rotation vary, and angles are kept.",
        "linear",
        "position",
    ),
    _baseline(
        "seven_parameter_2d",
        "Seven parameters from positions alone",
        "Bursa-Wolf for a large old network with no usable heights. Needs both CRSs.",
        "seven_parameter_2d",
        "position",
    ),
    _baseline("polynomial", "Polynomial", "A polynomial for each axis.", "linear", "position"),
    _baseline(
        "bursa_wolf",
        "Bursa-Wolf (seven parameters)",
        "Three shifts, three rotations and a scale, about the origin of XYZ.",
        "similarity",
        "xyz",
    ),
    _baseline(
        "molodensky_badekas",
        "Molodensky-Badekas",
        "Bursa-Wolf about the centre of the points: the same coordinates, steadier parameters.",
        "similarity",
        "xyz",
    ),
    _baseline("constant", "Constant", "One height offset.", "linear", "height"),
    _baseline("plane", "Inclined plane", "An offset and two slopes.", "linear", "height"),
    _baseline("quadratic", "Quadratic surface", "Six coefficients.", "linear", "height"),
    _baseline("cubic", "Cubic surface", "Ten coefficients.", "linear", "height"),
)

DEFAULT_TRENDS: dict[Space, str] = {"position": "helmert", "height": "plane", "xyz": "bursa_wolf"}
SIMPLEST: dict[Space, str] = {"position": "translation", "height": "constant", "xyz": "translation"}
# These run away outside the points, so they fade to the default trend there.
HIGH_ORDER = ("conformal", "polynomial", "quadratic", "cubic")


def least_points(baseline: str, space: Space, settings: Settings) -> int:
    degree, solid = DEGREE.checked(settings.get("degree")), space == "xyz"
    return {
        "translation": 1,
        "rigid": 2 + solid,
        "helmert": 2,
        "affine": 3 + solid,
        "conformal": degree + 1,
        "seven_parameter_2d": 4,
        "polynomial": (degree + 1) * (degree + 2) // 2,
        "bursa_wolf": 3,
        "molodensky_badekas": 3,
        "constant": 1,
        "plane": 3,
        "quadratic": 6,
        "cubic": 10,
    }[baseline]


def works_on_a_line(baseline: str, space: Space) -> bool:
    similar = space == "position" and baseline in ("rigid", "helmert", "conformal")
    return similar or baseline == SIMPLEST[space]
