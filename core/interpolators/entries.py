"""The interpolators' catalogue entries. Standard library only."""

from __future__ import annotations

from ..settings import Method, Setting

EXACT = Setting(
    "exact",
    "Pass exactly through the points",
    "Give every fit point its known coordinates, as cadastral work often requires. The points' own "
    "errors then become part of the model.",
    "flag",
    default=False,
)

METHODS: tuple[Method, ...] = (
    Method(
        "collocation",
        "Least-squares collocation",
        "Kriging, with the covariance and the noise estimated from the points. Doubtful points "
        "count for less.",
        "interpolator",
        "interpolators.collocation:learn",
        (EXACT,),
        least_points=4,
    ),
    Method(
        "spline",
        "Thin-plate spline",
        "The least bent surface near the points, smoothed as much as their noise calls for.",
        "interpolator",
        "interpolators.spline:learn",
        (EXACT,),
        least_points=4,
        most_ranked_points=2000,
    ),
    Method(
        "tin",
        "TIN (triangles)",
        "Linear within each triangle of points, as several national agencies publish. It passes "
        "exactly through every point, errors included.",
        "interpolator",
        "interpolators.tin:learn",
        least_points=4,
    ),
)
