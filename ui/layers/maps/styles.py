"""The residual map's style: a rule-based renderer that needs no plugin.

Its symbols read their scale from the layer's variables. So a refit changes only variables, filters
and legend texts, and what a user did to the symbols stays.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from qgis.core import (
    QgsExpression,
    QgsExpressionContextUtils,
    QgsRuleBasedLabeling,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsVectorLayer,
)

from ....core.errors import SettingError
from ....core.maps.residual_map import CUT_STEPS, ResidualMap, in_use
from ....core.numerics import Array
from ....core.results import Fit, PartFit
from ...translation import tr
from . import symbols
from .symbols import ALARM, GREY, INK

_MOST_NAMES, _MOST_ALARMS = 60, 20  # labels in view
_BUSY, _CROWD = 400, 1500  # points, from which symbols are drawn smaller
_ANY_SCALE = 1e30
_KEY = "datumfit:"
_STYLED_AS = "datumfit/styled_as"
_ARROW_STEPS = (1, 2, 3, 4)
_HEIGHT_STEPS = (-3, -2, -1, 1, 2, 3)
_LONGEST = "min(@datumfit_cut, @datumfit_reach / @datumfit_exaggeration)"
_LEGIBLE = "coalesce(@map_scale, 0) < @datumfit_legible * @datumfit_exaggeration"
_IN_USE = "IN ('fit', 'held', 'check')"


def style_residuals(layer: QgsVectorLayer, fit: Fit, exaggeration: float | None = None) -> None:
    """For a layer of `residual_features`. Without a factor, the arrows get a readable one."""
    style_map(layer, ResidualMap.of(fit), exaggeration)


def style_map(
    layer: QgsVectorLayer, drawn: ResidualMap, exaggeration: float | None, rows: Array | None = None
) -> None:
    """`rows` are the points that the layer holds, where it does not hold them all."""
    anchor, start, per_metre = drawn.reference(rows)
    count = len(drawn.sizes if rows is None else rows)
    crowded = count > _CROWD
    variables = {
        "automatic": drawn.exaggeration(count),
        "cut": CUT_STEPS * drawn.step,
        "reach": drawn.reach,
        # In a crowd, arrows wait until a reference arrow is 2 mm long; colours tell the rest.
        "legible": 2 * drawn.step / 0.002 if crowded else _ANY_SCALE,
        "alarms_scale": _naming_scale(
            drawn, len(drawn.fit.blunders + drawn.fit.suspects) / _MOST_ALARMS
        ),
        "names_scale": _naming_scale(drawn, count / _MOST_NAMES),
        "named_from": _named_from(drawn),
        "reference": 2 * drawn.step * per_metre,
        "reference_text": size_text(2 * drawn.step),
        "reference_x": float(start[0]),
        "reference_y": float(start[1]),
    }
    for name, value in variables.items():
        QgsExpressionContextUtils.setLayerVariable(layer, f"datumfit_{name}", value)
    root, size = symbols.rule(), 0.55 if crowded else 0.75 if count > _BUSY else 1.0
    for rule in _groups(drawn, drawn.fit.points.ids[anchor], size):
        root.appendChild(rule)
    # Edits are kept for as long as the map is of the same kind.
    kind = f"{' '.join(a for part in drawn.fit.parts for a in part.axes)} {size}"
    if layer.customProperty(_STYLED_AS) != kind:
        layer.setCustomProperty(_STYLED_AS, kind)
        layer.setRenderer(QgsRuleBasedRenderer(root))
        layer.setLabeling(_labelling(drawn))
        layer.setLabelsEnabled(True)
        layer.setDisplayExpression('"name"')
    elif rule_of(layer, "roles") is not None:
        _keep_edits(layer.renderer().rootRule(), root)
        layer.setRenderer(QgsRuleBasedRenderer(root))
    set_exaggeration(layer, exaggeration)


def set_exaggeration(layer: QgsVectorLayer, factor: float | None) -> None:
    """Arrows are drawn this many times their length on the ground. None is the automatic factor."""
    factor = _variable(layer, "automatic") if factor is None else float(factor)
    if not 0 < factor < math.inf:
        raise SettingError(tr("The exaggeration must be a positive number, not {}.").format(factor))
    QgsExpressionContextUtils.setLayerVariable(layer, "datumfit_exaggeration", factor)
    if (rule := rule_of(layer, "reference")) is not None:
        rule.setLabel(tr("Reference (× {})").format(f"{factor:,.10g}"))
        layer.setRenderer(layer.renderer().clone())  # tells the legend
    layer.triggerRepaint()


def exaggeration_of(layer: QgsVectorLayer) -> float:
    return _variable(layer, "exaggeration")


def style_transformed(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(symbols.marker("cross", 1.0)))
    layer.setDisplayExpression('"name"')


def style_outline(layer: QgsVectorLayer) -> None:
    layer.setRenderer(QgsSingleSymbolRenderer(symbols.area_outline()))


def size_text(metres: float) -> str:
    scale, unit = _unit_for(metres)
    return f"{metres * scale:,.6g} {unit}"


def _unit_for(metres: float) -> tuple[float, str]:
    return (1000.0, "mm") if metres < 0.5 else (1.0, "m")


def _variable(layer: QgsVectorLayer, name: str) -> float:
    return float(QgsExpressionContextUtils.layerScope(layer).variable(f"datumfit_{name}"))


def rule_of(layer: QgsVectorLayer, key: str) -> QgsRuleBasedRenderer.Rule | None:
    """None where the user has replaced or removed it."""
    renderer = layer.renderer()
    if not isinstance(renderer, QgsRuleBasedRenderer):
        return None
    return renderer.rootRule().findRuleByKey(_KEY + key)


def _keep_edits(old: QgsRuleBasedRenderer.Rule, new: QgsRuleBasedRenderer.Rule) -> None:
    for rule in old.children():
        match = new.findRuleByKey(rule.ruleKey())
        if match is not None:
            match.setActive(rule.active())
            if rule.symbol() is not None:
                match.setSymbol(rule.symbol().clone())
            _keep_edits(rule, match)
        elif not rule.ruleKey().startswith(_KEY):
            new.appendChild(rule.clone())


def _made(
    key: str, label: str, condition: str = "", symbol: QgsSymbol | None = None
) -> QgsRuleBasedRenderer.Rule:
    rule = symbols.rule(label, condition, symbol)
    rule.setRuleKey(_KEY + key)
    return rule


def _group(
    key: str, label: str, condition: str, rules: Iterator[QgsRuleBasedRenderer.Rule]
) -> QgsRuleBasedRenderer.Rule:
    group = _made(key, label, condition)
    for rule in rules:
        group.appendChild(rule)
    return group


def _groups(drawn: ResidualMap, anchor: str, size: float) -> Iterator[QgsRuleBasedRenderer.Rule]:
    """In the order of drawing, which is also the legend's."""
    if drawn.has_arrows:
        title = _title(drawn.main, tr("Cross-validated residual"), tr("Residual"))
        yield _group("arrows", title, f'"role" {_IN_USE}', _arrow_rules(drawn, size))
    if (part := drawn.heights) is not None:
        axis = f"d{part.axes[-1]}"
        title = _title(part, tr("Cross-validated {}"), tr("Residual {}")).format(axis)
        role = "role" if part is drawn.main else "role_h"
        yield _group("heights", title, f'"{role}" {_IN_USE}', _height_rules(drawn, axis, size))
    yield _group("roles", tr("Points"), "", _role_rules(drawn, size))
    yield _made(
        "cut",
        tr("Dashed where cut short"),
        f'{_LEGIBLE} AND "arrow_m" > {_LONGEST} AND "role" {_IN_USE}',
        symbols.drawing(_shaft("arrow", "arrow_m"), symbols.broken_arrow(INK)),
    )
    at_the_fit = symbols.drawing(_shaft("fit", "length"), symbols.arrow(GREY, 0.25))
    rule = _made("at_the_fit", tr("Residual at the fit points"), '"cv_length" >= 0', at_the_fit)
    rule.setActive(False)
    yield rule
    yield _reference_rule(anchor, drawn.has_arrows)


def _title(part: PartFit, cross_validated: str, plain: str) -> str:
    return cross_validated if np.isfinite(part.cross_validated).any() else plain


def _shaft(prefix: str, size: str) -> str:
    """From the point along its residual, and no longer than the longest arrow."""
    factor = f'@datumfit_exaggeration * min(1, {_LONGEST} / "{size}")'
    moved = f'translate($geometry, "{prefix}_x" * @factor, "{prefix}_y" * @factor)'
    return f"with_variable('factor', {factor}, make_line($geometry, {moved}))"


def _whole_shaft() -> str:
    """Nothing where the arrow would be cut short: that one is dashed."""
    factor = "@datumfit_exaggeration"
    moved = f'translate($geometry, "arrow_x" * {factor}, "arrow_y" * {factor})'
    whole = f'{_LEGIBLE} AND "arrow_m" <= {_LONGEST}'
    return f"CASE WHEN {whole} THEN make_line($geometry, {moved}) END"


def _classes(value: str, steps: tuple[int, ...], step: float) -> Iterator[tuple[str, str]]:
    """The legend's text and the filter of each class."""
    scale, unit = _unit_for(2 * step)
    breaks = [float(f"{each * step:.6g}") for each in steps]
    sign = "+" if steps[0] < 0 else ""
    texts = [f"{each * scale:{sign},.6g}".replace("-", "−") for each in breaks]
    yield tr("up to {} {}").format(texts[0], unit), f"{value} <= {breaks[0]}"
    for low, high, first, last in zip(breaks, breaks[1:], texts, texts[1:]):
        yield tr("{} to {} {}").format(first, last, unit), f"{value} > {low} AND {value} <= {high}"
    yield tr("over {} {}").format(texts[-1], unit), f"{value} > {breaks[-1]}"


def _arrow_rules(drawn: ResidualMap, size: float) -> Iterator[QgsRuleBasedRenderer.Rule]:
    classes = _classes('"arrow_m"', _ARROW_STEPS, drawn.step)
    for index, (colour, (label, condition)) in enumerate(zip(symbols.SIZE_COLOURS, classes)):
        symbol = symbols.marker("circle", 1.5 * size, colour, colour, 0)
        symbol.appendSymbolLayer(
            symbols.generated(_whole_shaft(), symbols.arrow(colour, 0.4 * size))
        )
        yield _made(f"arrow{index}", label, condition, symbol)


def _height_rules(
    drawn: ResidualMap, axis: str, size: float
) -> Iterator[QgsRuleBasedRenderer.Rule]:
    classes = _classes(f'coalesce("cv_{axis}", "{axis}")', _HEIGHT_STEPS, drawn.height_step)
    for index, (colour, (label, condition)) in enumerate(zip(symbols.SIGNED_COLOURS, classes)):
        symbol = symbols.marker("circle", 2.4 * size, colour, INK, 0.12)
        if not drawn.has_arrows:
            bar = symbols.line(GREY if 2 <= index <= 4 else colour, 0.5)  # the middle ones are pale
            symbol.insertSymbolLayer(0, symbols.generated(_whole_shaft(), bar))
            symbol.symbolLayer(0).setLocked(True)  # the symbol's colour is the dot's
        yield _made(f"height{index}", label, condition, symbol)


def _role_rules(drawn: ResidualMap, size: float) -> Iterator[QgsRuleBasedRenderer.Rule]:
    """Only for the roles that occur. A point whose height has another role gets both marks."""
    parts, wide = drawn.fit.parts, size * (1.0 if drawn.heights is None else 1.4)
    blunder = symbols.marker("cross2", 2.8 * size**0.5, stroke=ALARM, width=0.6)
    shaft = _shaft("arrow", "arrow_m")
    for geometry, symbol in (
        (f'if("arrow_m" > {_LONGEST}, {shaft}, NULL)', symbols.broken_arrow(ALARM)),
        (_whole_shaft(), symbols.arrow(ALARM)),
    ):
        own = f"if(\"role\" = 'blunder', {geometry}, NULL)"
        blunder.insertSymbolLayer(0, symbols.generated(own, symbol))
    for index in range(blunder.symbolLayerCount()):
        blunder.symbolLayer(index).setRenderingPass(1)  # above its neighbours
    marks = {
        "fit": (tr("Fit"), symbols.marker("circle", 1.7 * wide, width=0.12)),
        "held": (tr("Held"), symbols.marker("square", 2.5 * wide, width=0.35)),
        "check": (
            tr("Check (its own residual)"),
            symbols.marker("triangle", 3.6 * wide, width=0.3),
        ),
        "off": (tr("Off"), symbols.marker("diamond", 2.6 * size, stroke=GREY, width=0.3)),
        "missing": (tr("Empty value"), symbols.marker("cross", 2.4 * size, stroke=GREY, width=0.3)),
        "blunder": (tr("Blunder, left out"), blunder),
    }
    for role, (label, symbol) in marks.items():
        if any(role in part.roles for part in parts):
            yield _made(role, label, f"'{role}' IN ({_either(drawn, 'role')})", symbol)
    if drawn.fit.suspects:
        kept = " OR ".join(
            f'("test{end}" > 0 AND "role{end}" <> \'blunder\')' for end in _endings(drawn)
        )
        ring = symbols.marker("circle", 4.2 * wide, stroke=ALARM, width=0.45)
        yield _made("suspect", tr("Suspect, but kept"), kept, ring)


def _endings(drawn: ResidualMap) -> tuple[str, ...]:
    return ("", "_h")[: len(drawn.fit.parts)]


def _either(drawn: ResidualMap, field: str) -> str:
    return ", ".join(f'"{field}{end}"' for end in _endings(drawn))


def _reference_rule(anchor: str, pointed: bool) -> QgsRuleBasedRenderer.Rule:
    """One point near the arrow draws it."""
    start = "make_point(@datumfit_reference_x, @datumfit_reference_y)"
    end = f"translate({start}, @datumfit_reference * @datumfit_exaggeration, 0)"
    drawn = symbols.arrow(INK, 0.4) if pointed else symbols.line(INK, 0.5)
    symbol = symbols.drawing(f"make_line({start}, {end})", drawn)
    text = symbols.caption("@datumfit_reference_text")
    symbol.appendSymbolLayer(symbols.generated(f"centroid(make_line({start}, {end}))", text))
    return _made("reference", "", f'"name" = {QgsExpression.quotedString(anchor)}', symbol)


def _naming_scale(drawn: ResidualMap, excess: float) -> float:
    """The map scale at which 30 cm have room for labels that are `excess` times too many."""
    if excess <= 1:
        return _ANY_SCALE
    return drawn.fit.model.parts[0].area.length / math.sqrt(excess) / 0.3


def _named_from(drawn: ResidualMap) -> float:
    """The ten worst points of the top class are named at any scale."""
    sizes = np.sort(np.nan_to_num(drawn.sizes[in_use(drawn.main)]))
    return float(max([_ARROW_STEPS[-1] * drawn.step, *sizes[-11:-10]]))


def _labelling(drawn: ResidualMap) -> QgsRuleBasedLabeling:
    suspect = f"coalesce({_either(drawn, 'test')}) IS NOT NULL"
    scale = f"coalesce(@map_scale, {_ANY_SCALE})"
    named = f'{scale} <= @datumfit_names_scale OR "arrow_m" > @datumfit_named_from'
    alarms, names = symbols.labels('"name"', ALARM, 8), symbols.labels('"name"', "#444444", 6.5)
    alarms.priority, alarms.dist, names.dist = 10, 1.8, 1.2
    root = symbols.label_rule()
    for settings, condition, title in (
        (alarms, f"{suspect} AND {scale} <= @datumfit_alarms_scale", tr("Blunders and suspects")),
        (names, f"NOT ({suspect}) AND ({named})", tr("Names")),
    ):
        root.appendChild(symbols.label_rule(title, condition, settings))
    return QgsRuleBasedLabeling(root)
