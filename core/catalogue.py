"""Every method and setting, for the dialog, the toolbox and `fit`. Standard library only."""

from __future__ import annotations

from typing import Any, Literal

from .baselines import entries as baselines
from .errors import SettingError
from .interpolators import entries as interpolators
from .networks import entries as networks
from .settings import Method, Setting, Settings, Space

Job = Literal["horizontal", "spatial", "height"]

JOB_SPACES: dict[Job, tuple[Space, ...]] = {
    "horizontal": ("position",),
    "spatial": ("position", "height", "xyz"),
    "height": ("height",),
}

AUTO = Method(
    "auto",
    "Automatic",
    "Ranks every suitable method by cross-validation, and keeps a baseline unless a surface is "
    "clearly better.",
    "auto",
    settings=(interpolators.EXACT,),
)

METHODS: dict[str, Method] = {
    method.id: method
    for method in (AUTO, *baselines.METHODS, *interpolators.METHODS, *networks.METHODS)
}


def methods_for(job: Job) -> list[Method]:
    return [m for m in METHODS.values() if set(m.spaces) & set(JOB_SPACES[job])]


def method_named(method_id: str) -> Method:
    if not isinstance(method_id, str) or method_id not in METHODS:
        raise SettingError(f"There is no method {method_id!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[method_id]


def _trend(job: Job) -> Setting:
    return Setting(
        "trend",
        "Trend",
        "The baseline whose residuals a network or an interpolator learns. Unless set: Helmert for "
        "positions, a plane for heights, Bursa-Wolf for XYZ.",
        "choice",
        choices={m.id: m.label for m in methods_for(job) if m.family == "baseline"},
    )


SCREEN = Setting(
    "screen",
    "Leave out blunders",
    "Leave out points that disagree grossly with what their neighbours predict. They are listed "
    "either way.",
    "flag",
    default=True,
)
SEED = Setting(
    "seed",
    "Seed",
    "Decides the folds and the initial weights. The same seed gives the same model.",
    "integer",
    0,
    0,
    2**31 - 1,
)
GEOID = Setting(
    "geoid",
    "Base geoid grid",
    "A GeoTIFF or GTX geoid that PROJ reads. It is removed, the rest is fitted, and the model "
    "keeps its own cut of it.",
    "file",
)
HEIGHT_METHOD = Setting(
    "height_method",
    "Method for heights",
    "Where positions and heights are fitted apart: another method for the heights.",
    "choice",
    choices={method.id: method.label for method in methods_for("height")},
)


def job_settings(job: Job) -> tuple[Setting, ...]:
    """The settings that go with any method of this job."""
    extra = {"horizontal": (), "spatial": (HEIGHT_METHOD, GEOID), "height": (GEOID,)}[job]
    return (*extra, SCREEN, SEED)


def method_settings(job: Job, method_id: str) -> tuple[Setting, ...]:
    """The settings that go with this method alone."""
    method = method_named(method_id)
    return (_trend(job), *method.settings) if method.is_correction else method.settings


def all_settings(job: Job) -> dict[str, Setting]:
    own = (s for method in methods_for(job) for s in method_settings(job, method.id))
    return {setting.id: setting for setting in (*job_settings(job), *own)}


def checked_settings(job: Job, given: Settings) -> dict[str, Any]:
    """The settings that were given a value, checked."""
    known = all_settings(job)
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() - known.keys():
        raise SettingError(
            f"The {job} job has no setting '{name}'. It has {', '.join(sorted(known))}."
        )
    return {name: known[name].checked(value) for name, value in given.items()}
