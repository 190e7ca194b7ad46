"""What the report says, in the order that a client reads it: the answer, then the proof."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from configparser import ConfigParser
from datetime import datetime
from pathlib import Path

import numpy as np
import scipy
from qgis.core import Qgis

from ...core import proj, result_tables
from ...core.catalogue import METHODS, SEED
from ...core.errors import listed
from ...core.export.pipeline import pipeline_text
from ...core.problem import SPACE_NAMES
from ...core.progress import Progress
from ...core.results import Fit, PartFit
from ...core.verdict import blunder_text, choice_text, error_text, length_text, verdict
from .. import charts
from ..translation import tr
from . import tables
from .blocks import Block, Facts, Figure, Heading, Paragraph, Signatures
from .map import map_figure

_METADATA = Path(__file__).parents[2] / "metadata.txt"


def blocks_of(fit: Fit, tolerance: float | None, title: str, progress: Progress) -> list[Block]:
    sections = (
        (tr("Result"), _result(fit, tolerance)),
        (tr("Data and coordinate systems"), _data(fit)),
        (tr("Accuracy"), _accuracy(fit)),
        (tr("Residual map"), map_figure(fit)),
        (tr("Blunders and unmatched points"), _left_out(fit)),
        (tr("Method and settings"), _method(fit)),
        (tr("Parameters"), _parameters(fit)),
        (tr("Ranking of the methods"), _ranking(fit)),
        (tr("Charts"), _charts(fit)),
        (tr("PROJ string"), _pipeline(fit)),
        (tr("Versions and signatures"), _versions(fit)),
        (tr("Residuals of each point"), _residuals(fit, tolerance)),
        (tr("Coordinates of each point"), iter([tables.coordinates(fit)])),
    )
    written = datetime.now().astimezone().isoformat(" ", "minutes")
    blocks: list[Block] = [Heading(title, 1), Paragraph(_job(fit)), Paragraph(written, "note")]
    number = 0
    for index, (heading, section) in enumerate(sections):
        progress(index / len(sections))
        if content := list(section):
            number += 1
            blocks += [Heading(f"{number}. {heading}"), *content]
    return blocks


def _job(fit: Fit) -> str:
    source, target = fit.model.source_system.name, fit.model.target_system.name
    return {
        "horizontal": tr("Horizontal transformation from {0} to {1}"),
        "spatial": tr("Spatial transformation from {0} to {1}"),
        "height": tr("Height transformation, at positions in {0}"),
    }[fit.points.job].format(source, target)


def _name(part: PartFit) -> str:
    name = SPACE_NAMES[part.space]
    return name[0].upper() + name[1:]


def _parts(fit: Fit) -> Iterator[tuple[PartFit, list[Block]]]:
    """Each part, with a subheading where there are two."""
    for part in fit.parts:
        yield part, [Heading(_name(part), 3)] if len(fit.parts) > 1 else []


def _result(fit: Fit, tolerance: float | None) -> Iterator[Block]:
    for part, heading in _parts(fit):
        yield from heading
        if tolerance:
            judged = verdict(part, tolerance)
            yield Paragraph(judged.text, "pass" if judged.passed else "fail")
        yield Facts(
            [
                (tr("Method"), choice_text(part)),
                (tr("Error"), error_text(part)),
                (tr("Points"), tables.role_counts(part)),
                (tr("Blunders"), blunder_text(part) or tr("None found.")),
            ]
        )
    for warning in fit.warnings:
        if warning not in fit.points.notes:
            yield Paragraph(warning, "warning")
    if fit.points.notes:
        yield Paragraph(tr("See also the notes under Blunders and unmatched points."), "note")
    if not tolerance:
        yield Paragraph(tr("No tolerance was set, so there is no verdict."), "note")


def _data(fit: Fit) -> Iterator[Block]:
    model = fit.model
    sides = [(tr("Source"), model.source_system), (tr("Target"), model.target_system)]
    if model.job == "height":
        sides = [(tr("Positions"), model.source_system)]
    rows = [(label, tables.system_text(system)) for label, system in sides]
    rows.append((tr("Common points"), f"{len(fit.points):,}"))
    weighted = any(fit.points.sigma_in(part.space) is not None for part in fit.parts)
    rows.append((tr("Weights"), tr("From each point's sigma") if weighted else tr("Equal")))
    if model.geoid is not None:
        rows.append((tr("Base geoid"), model.geoid.name))
    for part in model.parts:
        text = tr("The network of the {}, with a margin of {}.")
        label = tr("Control area") if part is model.parts[0] else ""
        rows.append((label, text.format(SPACE_NAMES[part.space], length_text(part.area.buffer))))
    yield Facts(rows)


def _accuracy(fit: Fit) -> Iterator[Block]:
    for part, heading in _parts(fit):
        yield from heading
        table = result_tables.accuracy_table(part)
        yield tables.transposed(table) if table.rows else Paragraph(error_text(part))
    yield Paragraph(
        tr(
            "The internal error is at the points that shaped the model, and flatters it. The "
            "cross-validated error is at each point when the model is fitted without it: expect "
            "this at a new point. The external error is at check points, which the fit never saw."
        ),
        "note",
    )


def _left_out(fit: Fit) -> Iterator[Block]:
    for part, heading in _parts(fit):
        yield from heading
        none = Paragraph(tr("No point failed the blunder test."))
        yield result_tables.blunder_table(part) if part.suspects else none
        if off := [name for name, role in zip(fit.points.ids, part.roles) if role == "off"]:
            yield Paragraph(tr("Switched off, so not tested: {}.").format(listed(off, 50)))
    yield Heading(tr("Unmatched points and other notes on the data"), 3)
    yield from map(Paragraph, fit.points.notes or [tr("None were recorded.")])


def _method(fit: Fit) -> Iterator[Block]:
    used = (name for part in fit.parts for name in (part.method, part.trend))
    rows = [(METHODS[name].label, METHODS[name].help) for name in dict.fromkeys(used)]
    yield Facts(rows + tables.settings(fit))


def _parameters(fit: Fit) -> Iterator[Block]:
    for part, heading in _parts(fit):
        yield from heading
        yield tables.without_empty_columns(result_tables.parameter_table(fit, part))


def _ranking(fit: Fit) -> Iterator[Block]:
    for part, heading in _parts(fit):
        yield from heading
        if len(part.ranking) > 1:
            yield tables.without_empty_columns(result_tables.ranking_table(part))
        else:
            yield Paragraph(tr("The method was chosen by the user, and no other was compared."))


def _charts(fit: Fit) -> Iterator[Block]:
    if not charts.can_draw():
        return
    for part, heading in _parts(fit):
        if drawn := result_tables.charts(part):
            yield from heading
        for chart in drawn:
            yield Figure(charts.png(chart, 380, 330, scale=2.5), chart.title, 0.5)


def _pipeline(fit: Fit) -> Iterator[Block]:
    text = pipeline_text(fit.model)
    if text is None:
        yield Paragraph(
            tr(
                "This model is more than a few parameters, so PROJ needs a file for it. Export it "
                "as a grid or a TIN, which gives the PROJ string too, or apply the model file."
            )
        )
    else:
        yield Paragraph(text, "code")
        yield Paragraph(tr("It takes and gives x, y = east, north, in each CRS's units."), "note")


def _versions(fit: Fit) -> Iterator[Block]:
    metadata = ConfigParser(interpolation=None)
    metadata.read(_METADATA, encoding="utf-8")
    versions = {
        "DatumFit": metadata["general"]["version"],
        "QGIS": Qgis.QGIS_VERSION,
        **proj.versions(),
        "Python": platform.python_version(),
        "numpy": np.__version__,
        "scipy": scipy.__version__,
    }
    listed = ", ".join(f"{name} {version}" for name, version in versions.items())
    seed = str(fit.model.settings.get("seed", SEED.default))
    yield Facts([(tr("Report written with"), listed), (tr("Seed"), seed)])
    yield Signatures((tr("Computed by"), tr("Checked by"), tr("Date")))


def _residuals(fit: Fit, tolerance: float | None) -> Iterator[Block]:
    for part, heading in _parts(fit):
        yield from heading
        yield tables.residuals(fit, part, tolerance)
