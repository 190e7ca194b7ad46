"""The labels and help of the switches that the toolbox and the dialog share."""

from __future__ import annotations

from ...translation import tr


def switches() -> dict[str, tuple[str, str]]:
    return {
        "inverse": (tr("Inverse"), tr("Go from the model's target back to its source.")),
        "extrapolate": (
            tr("Extrapolate"),
            tr(
                "Accept a layer that lies far outside the control area. Only the model's trend "
                "holds there, and the errors may be metres."
            ),
        ),
        "ignore_crs": (
            tr("Ignore the layer's CRS"),
            tr("Take the coordinates to be in the system that the model starts from."),
        ),
        "uncertainty": (
            tr("Add the uncertainty and an outside flag"),
            tr(
                "radius_95: the metres that hold 95% of the errors, at the feature's worst vertex. "
                "outside: 1 where a vertex lies outside the control area."
            ),
        ),
        "area_change": (
            tr("Add the change of area"),
            tr("area_diff: a polygon's new area minus its old one, in square metres."),
        ),
        "junctions": (
            tr("Keep T-junctions closed"),
            tr(
                "Add a vertex to an edge wherever a neighbour's corner lies on it, so that a "
                "non-linear model opens no slivers."
            ),
        ),
    }


def height_field_help() -> str:
    return tr(
        "For a height or spatial model: read the heights from this field, and write the new ones "
        "to a new field. Without it, Z is changed."
    )


def resampling_help() -> str:
    return tr(
        "auto: bilinear for heights and other decimal values, and nearest, which changes no value, "
        "for images and classes."
    )
