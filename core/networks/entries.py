"""The networks' catalogue entries. Standard library only: QGIS reads these at start-up."""

from __future__ import annotations

from ..settings import Method, Setting

NORMALIZERS = {
    "isotropic": "Isotropic (one scale for both axes)",
    "maximize": "Maximize",
    "min_max": "Min-max",
    "z_score": "Z-score",
    "median": "Median",
    "median_mad": "Median-MAD",
    "mean_mad": "Mean-MAD",
    "statistical_column": "Statistical column",
    "tanh": "Tanh",
}

_NORMALIZING = (
    Setting(
        "normalizer",
        "Normaliser",
        "How inputs and outputs are scaled. Only the isotropic one keeps distances true in every "
        "direction.",
        "choice",
        "isotropic",
        choices=NORMALIZERS,
    ),
    Setting(
        "range_low",
        "Min-max range from",
        "What the min-max normaliser makes of the smallest value.",
        "number",
        -1.0,
        -1,
        1,
    ),
    Setting(
        "range_high",
        "Min-max range to",
        "What the min-max normaliser makes of the largest value.",
        "number",
        1.0,
        -1,
        1,
    ),
)
_SPREAD = Setting(
    "spread",
    "Spread",
    "The distance at which a neuron's response falls to a half. Chosen by validation unless set.",
    "number",
    minimum=0.001,
    maximum=1e8,
    unit="m",
)

METHODS: tuple[Method, ...] = (
    Method(
        "grnn",
        "GRNN (general regression network)",
        "A mean of the common points' residuals, weighted by distance. It needs no training and "
        "never overshoots.",
        "network",
        "networks.grnn:learn",
        (*_NORMALIZING, _SPREAD),
        least_points=3,
        most_ranked_points=20_000,
    ),
)
