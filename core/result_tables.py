"""A fit's tables and charts, the same in the dock, the report, the log and CSV files."""

from __future__ import annotations

import numpy as np

from .catalogue import METHODS, all_settings
from .charts import BarChart, Chart, Histogram, ScatterChart
from .numerics import lengths
from .results import Fit, PartFit
from .tables import Cell, Column, Table


def ranking_table(part: PartFit) -> Table:
    """Its rows are in the order of `part.ranking`."""
    errors = ("Cross-validated RMSE", "Cross-validated mean", "Fit RMSE", "Check RMSE")
    rows: list[list[Cell]] = [
        [
            METHODS[row.method].label,
            *(row.cross_validated, row.mean_cross_validated, row.fit, row.check),
            "in use" if row.method == part.method else row.left_out and f"left out: {row.left_out}",
        ]
        for row in part.ranking
    ]
    columns = (Column("Method"), *(Column(label, "m") for label in errors), Column("Note"))
    note = (
        "The error stated for the automatic choice repeats that choice in every fold, so it can "
        "exceed its row here."
    )
    return Table("Ranking", columns, rows, note if part.reason else "")


def accuracy_table(part: PartFit) -> Table:
    per_axis = (
        ("RMSE", "m", "axis_rmse"),
        ("MAE", "m", "mean_absolute"),
        ("Bias", "m", "mean_bias"),
        ("Efficiency", "", "efficiency"),
    )
    columns = [Column("Error"), Column("Points", decimals=0)]
    columns += [Column(label, "m") for label in ("RMSE", "Mean", "Worst")]
    columns += [
        Column(f"{label} {axis}", unit) for label, unit, _ in per_axis for axis in part.axes
    ]
    rows: list[list[Cell]] = [
        [
            label,
            error.count,
            error.rmse,
            error.mean_length,
            error.worst,
            *(value for _, _, name in per_axis for value in getattr(error, name).tolist()),
        ]
        for label, error in (
            ("At the fit points (internal)", part.fit_error),
            ("Cross-validated", part.cross_validated_error),
            ("Cross-validated, with the blunders", part.error_with_blunders),
            ("At the check points (external)", part.check_error),
        )
        if error
    ]
    return Table("Accuracy", tuple(columns), rows)


def parameter_table(result: Fit, part: PartFit) -> Table:
    rows: list[list[Cell]] = []
    for each in part.parameters:
        decimals = {"m": 5, "ppm": 6, "″": 6}.get(each.unit, 12)
        value, deviation = round(each.value, decimals), float(f"{each.deviation:.3g}")
        rows.append([each.label, value, deviation, each.unit, "barely determined" * each.weak])
    unit = "m" if result.points.sigma_in(part.space) is None else "× the stated sigmas"
    rows.append(["σ₀ of the trend", float(f"{part.sigma0:.4g}"), None, unit, ""])
    rows.append(["Degrees of freedom", part.degrees_of_freedom, None, "", ""])
    for label, detail in part.details.items():
        shown = detail if isinstance(detail, str) else float(f"{detail:.6g}")
        rows.append([label, shown, None, "", ""])
    columns = (
        Column("Parameter"),
        Column("Value", decimals=None),
        Column("Deviation", decimals=None),
    )
    note = f"The parameters of the {METHODS[part.trend].label} hold in {result.model.frame.name}."
    if part.method != part.trend:
        note += f" They are the trend alone: the model adds its {METHODS[part.method].label}."
    return Table("Parameters", (*columns, Column("Unit"), Column("Note")), rows, note)


def residual_table(result: Fit, part: PartFit) -> Table:
    """A row per common point, in the points' order."""
    columns = [Column("Name"), Column("Role"), *(Column(f"d{axis}", "m") for axis in part.axes)]
    columns += [Column("Length", "m"), Column("Cross-validated", "m")]
    values = [part.residuals, lengths(part.residuals), lengths(part.cross_validated)]
    if part.standardised is not None and part.redundancy is not None:
        columns += [Column("Standardised", decimals=2), Column("Redundancy", decimals=2)]
        values += [np.abs(part.standardised).max(axis=1), part.redundancy.mean(axis=1)]
    rows = [
        [name, role, *numbers]
        for name, role, numbers in zip(
            result.points.ids, part.roles, np.column_stack(values).tolist()
        )
    ]
    return Table("Residuals", tuple(columns), rows, "Residuals are known minus predicted.")


def blunder_table(part: PartFit) -> Table:
    columns = (
        Column("Name"),
        Column("Size", "m", 3),
        Column("Test value", "σ", 1),
        Column("Limit", "σ", 1),
        Column("Action"),
    )
    rows: list[list[Cell]] = [
        [s.id, s.size, s.test, s.limit, "left out" if s.dropped else "kept"] for s in part.suspects
    ]
    return Table(
        "Blunders", columns, rows, "Size is the distance from what the other points predict."
    )


def settings_table(result: Fit) -> Table:
    model, known = result.model, all_settings(result.points.job)
    values = {"screen": known["screen"].default, "seed": known["seed"].default, **model.settings}
    if model.geoid is not None:
        values["geoid"] = model.geoid.name
    rows: list[list[Cell]] = [["Method asked for", METHODS[model.asked_method].label]]
    for name, value in values.items():
        setting = known[name]
        text = ("no", "yes")[value] if setting.kind == "flag" else setting.choices.get(value, value)
        rows.append([setting.label, f"{text} {setting.unit}".strip()])
    return Table("Settings", (Column("Setting"), Column("Value")), rows)


def charts(part: PartFit) -> list[Chart]:
    """The methods compared, then the residuals' scatter and histogram."""
    ranked = [row for row in part.ranking if np.isfinite(row.cross_validated)]
    bars = {"Cross-validated": np.array([row.cross_validated for row in ranked])}
    if part.check_error:
        bars["Check points"] = np.array([row.check for row in ranked])
    names = tuple(METHODS[row.method].label for row in ranked)
    wide = bool(ranked) and ranked[-1].cross_validated > 30 * ranked[0].cross_validated > 0
    drawn: list[Chart] = [BarChart("Methods compared", "RMSE (m)", names, bars, wide)] * bool(
        ranked
    )
    sets = {
        "Cross-validated": part.cross_validated,
        "Check points": part.residuals[np.array(part.roles) == "check"],
    }
    sets = {label: each[np.isfinite(each).all(axis=1)] for label, each in sets.items()}
    sets = {label: each for label, each in sets.items() if len(each)}
    if sets and len(part.axes) > 1:
        x_label, y_label = (f"d{axis} (m)" for axis in part.axes[:2])
        pairs = {label: (each[:, 0], each[:, 1]) for label, each in sets.items()}
        drawn.append(ScatterChart("Residuals", x_label, y_label, pairs))
    if sets:
        signed = len(part.axes) == 1
        sizes = {label: each[:, 0] if signed else lengths(each) for label, each in sets.items()}
        drawn.append(
            Histogram("Sizes of the residuals", "dH (m)" if signed else "Length (m)", sizes)
        )
    return drawn
