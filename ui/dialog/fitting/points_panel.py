"""The top of the fit dialog: the job, and where its common points are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QToolButton, QVBoxLayout, QWidget

from ....core.catalogue import Job
from ...layers.crs import wkt_of
from ...layers.points.point_choices import PointChoices, tips
from ...translation import tr
from . import guesses
from .editors import choice_box, with_tip
from .roles_page import RolesPage
from .side_panel import SidePanel
from .values import on_change, set_value, set_values, value_of, values_of


class PointsPanel(QWidget):
    """Its `roles` page belongs among the dialog's tabs."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        # Before the layer boxes exist, so that it is told before they are.
        QgsProject.instance().layersWillBeRemoved["QStringList"].connect(self._drop_layers)
        jobs = {
            "horizontal": tr("Positions (x, y)"),
            "spatial": tr("Positions and heights, or XYZ"),
            "height": tr("Heights only"),
        }
        forms = {
            "two": tr("Two layers, joined by name"),
            "one": tr("One layer with both sides"),
            "links": tr("Link lines, source to target"),
        }
        self.job_box = with_tip(choice_box(jobs), tr("What the model is to transform."))
        self.form = with_tip(choice_box(forms), tr("How the common points are stored."))
        self.import_button = with_tip(
            QPushButton(tr("Import…")), tr("Read points from a field file or a spreadsheet.")
        )
        self.import_button.setAutoDefault(False)
        self.source = SidePanel(tr("Source"), tips()["source"])
        self.target = SidePanel(tr("Target"), tr("The same points in the system to transform to."))
        self.exchange = with_tip(QToolButton(), tr("Exchange the source and the target."))
        self.exchange.setText("⇄")
        self.roles = RolesPage()
        self._read_from: dict[str, QgsVectorLayer | None] = {"source": None, "target": None}
        self._arranged_for_heights = False
        self._other_state: dict[str, Any] = {}
        self._lay_out()
        self._connect()
        self._arrange()

    @property
    def job(self) -> Job:
        return value_of(self.job_box)

    def choices(self, seed: int) -> PointChoices:
        """Raises an `InputError` that says what is still to be chosen."""
        tables = self.source.table(), self.target.table() if self._joins else None
        source, target = (
            side.choices(
                self.roles.field(f"{name}_sigma"), self.roles.field(f"{name}_height_sigma")
            )
            for name, side in self._sides.items()
        )
        return PointChoices(self.job, *tables, source, target, seed=seed, **self.roles.choices())

    def title(self) -> str:
        """A name for the fit: the same layers and job give the same name."""
        names = [layer.name() if layer else "" for layer in self._read_from.values()]
        title = " → ".join(filter(None, names)) if self._joins else names[0]
        heights = " → ".join(value_of(side.height_field) or "Z" for side in self._sides.values())
        return title + {"horizontal": "", "spatial": " (3D)", "height": f" ({heights})"}[self.job]

    def guess_layers(self) -> None:
        """Fills the boxes that are empty."""
        boxes = [side.layer for side in self._sides.values()][: 1 + self._joins]
        taken = [box.currentLayer() for box in boxes]
        likely = guesses.likely_layers(lines=value_of(self.form) == "links")
        free = [layer for layer in likely if layer not in taken]
        for box, layer in zip([box for box in boxes if box.currentLayer() is None], free):
            box.setLayer(layer)

    def take_imported(self, layers: Sequence[QgsVectorLayer], as_target: bool) -> None:
        may_hold_heights = self.job == "height" and not as_target
        has_both_heights = may_hold_heights and layers[0] in guesses.layers_with_two_heights()
        if len(layers) == 1 and (has_both_heights or guesses.target_fields(layers[0])[0]):
            set_value(self.form, "one")
        elif len(layers) > 1:
            set_value(self.form, "two")
        first = int(as_target and self._joins and len(layers) == 1)
        for side, layer in zip(list(self._sides.values())[first:], layers):
            side.layer.setLayer(layer)

    def state(self) -> dict[str, Any]:
        """A CRS that merely follows its layer is left out, so that it still does next time."""
        state = values_of(self._editors())
        for name, layer in self._read_from.items():
            follows = value_of(self._sides[name].position) == "geometry"
            if (
                layer is not None
                and follows
                and state[f"{name}/crs"] == (wkt_of(layer.crs()) or "")
            ):
                del state[f"{name}/crs"]
        return state

    def restore(self, state: Mapping[str, Any]) -> None:
        """What was said of a layer that is gone is dropped."""
        project = QgsProject.instance()
        wanted = [state.get(f"{name}/layer") for name in self._sides]
        present = all(project.mapLayer(str(layer)) for layer in wanted if layer)
        editors = self._editors()
        set_values({k: e for k, e in editors.items() if "/" not in k or "/layer" in k}, state)
        if present:
            set_values({k: e for k, e in editors.items() if "/" in k}, state)

    @property
    def _sides(self) -> dict[str, SidePanel]:
        return {"source": self.source, "target": self.target}

    @property
    def _joins(self) -> bool:
        return value_of(self.form) == "two"

    def _editors(self) -> dict[str, QWidget]:
        parts: dict[str, Any] = {**self._sides, "roles": self.roles}
        inner = {f"{p}/{name}": e for p, part in parts.items() for name, e in part.editors.items()}
        return {"job": self.job_box, "form": self.form, **inner}

    def _lay_out(self) -> None:
        top, sides, layout = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        for label, box in ((tr("Transform"), self.job_box), (tr("Common points"), self.form)):
            top.addWidget(QLabel(label))
            top.addWidget(box, 1)
        top.addWidget(self.import_button)
        sides.setSpacing(2)
        for widget, stretch in ((self.source, 1), (self.exchange, 0), (self.target, 1)):
            sides.addWidget(widget, stretch)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(top)
        layout.addLayout(sides)

    def _connect(self) -> None:
        self.job_box.currentIndexChanged.connect(self._job_changed)
        self.form.currentIndexChanged.connect(self._form_changed)
        self.exchange.clicked.connect(self._exchange)
        for side in self._sides.values():
            side.layer.layerChanged.connect(self._layers_changed)
            side.changed.connect(self.changed)
        for editor in (self.job_box, self.form, *self.roles.editors.values()):
            on_change(editor, self._changed)

    def _changed(self) -> None:
        self.changed.emit()

    def _job_changed(self) -> None:
        """Heights mostly come from other points than positions, so each keeps its own choices."""
        heights, self._arranged_for_heights = self._arranged_for_heights, self.job == "height"
        self._arrange()
        if heights == self._arranged_for_heights:
            return
        earlier, self._other_state = self._other_state, self.state()
        if earlier:
            self.restore({**earlier, "job": self.job})
            self.guess_layers()
        elif self.job == "height" and (likely := guesses.layers_with_two_heights()):
            set_value(self.form, "one")
            self.source.layer.setLayer(likely[0])
            self._guess_heights(likely[0], likely[0])
        elif value_of(self.form) == "links":
            set_value(self.form, "one")

    def _form_changed(self) -> None:
        layer = self.source.layer.currentLayer()
        if layer is not None and guesses.has_lines(layer) != (value_of(self.form) == "links"):
            self.source.layer.setLayer(None)
        self._arrange()
        self._layers_changed(afresh=True)
        self.guess_layers()

    def _arrange(self) -> None:
        self.form.model().item(self.form.findData("links")).setEnabled(self.job != "height")
        self.source.arrange(self.job, True, True)
        self.target.arrange(self.job, self._joins, self.job != "height")
        self.exchange.setEnabled(value_of(self.form) != "links")
        self.roles.arrange(self.job)

    def _layers_changed(self, *_: object, afresh: bool = False) -> None:
        source = self.source.layer.currentLayer()
        layers = {"source": source, "target": self.target.layer.currentLayer()}
        layers["target"] = layers["target"] if self._joins else source
        new = [name for name in layers if afresh or layers[name] is not self._read_from[name]]
        for name in new:
            self._watch(name, layers[name])
            self._sides[name].read_from(layers[name])
            self.roles.read_from(name, layers[name])
        if new and all(layer is not None for layer in layers.values()):
            self._guess_fields(*layers.values())

    def _guess_fields(self, source: QgsVectorLayer, target: QgsVectorLayer) -> None:
        names = guesses.name_fields(*[source, target][: 1 + self._joins])
        for side, name in zip(self._sides.values(), names):
            side.name.setField(name)
        if value_of(self.form) == "one":
            x, y, _ = guesses.target_fields(source)
            set_values(self.target.editors, {"position": "fields", "x": x, "y": y})
        self._guess_heights(source, target)

    def _guess_heights(self, source: QgsVectorLayer, target: QgsVectorLayer) -> None:
        heights = guesses.height_fields(source, target, any_name=self.job == "height")
        for side, height in zip(self._sides.values(), heights):
            if not side.height_field.currentField():
                side.height_field.setField(height)

    def _watch(self, name: str, layer: QgsVectorLayer | None) -> None:
        def links(layer: QgsVectorLayer | None) -> list[tuple[Any, Any]]:
            if layer is None:
                return []
            edits = layer.layerModified, layer.dataChanged, layer.selectionChanged
            side = self._sides[name]
            return [(layer.crsChanged, side.follow_crs), *((s, side.changed) for s in edits)]

        for signal, slot in links(self._read_from[name]):
            signal.disconnect(slot)
        for signal, slot in links(layer):
            signal.connect(slot)
        self._read_from[name] = layer

    def _drop_layers(self, layer_ids: list[str]) -> None:
        """Otherwise the box would move on to some other layer."""
        for side in self._sides.values():
            if value_of(side.layer) in layer_ids:
                side.layer.setLayer(None)

    def _exchange(self) -> None:
        state = values_of(self._editors())
        if not self._joins:
            fixed = ("layer", "selected_only", "name")
            moved = ("z", "height_unit") if self.job == "height" else self.source.editors
            keys = [key for key in moved if key not in fixed]
        else:
            keys = list(self.source.editors)
            for key in ("role", "height_role", "check_field"):
                del state[f"roles/{key}"]  # fields of the layer that is no longer the source
        pairs = [(f"source/{key}", f"target/{key}") for key in keys]
        pairs += [(f"roles/source_{k}", f"roles/target_{k}") for k in ("sigma", "height_sigma")]
        for first, second in pairs:
            state[first], state[second] = state[second], state[first]
        self.restore(state)
