"""A fit's layers in a project: one group, updated in place.

The data are GeoPackages attached to the project. QGIS saves them inside a .qgz (or beside a .qgs),
so they come back on any machine, with or without the plugin.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataProvider,
    QgsLayerTreeGroup,
    QgsMapLayer,
    QgsProject,
    QgsVectorLayer,
)

from ....core.maps.residual_map import ResidualMap
from ....core.results import Fit
from ...translation import tr
from ..attached import AttachedLayer
from . import styles
from .isolines import AREA_GEOMETRY, area_features, area_fields
from .residuals import residual_points, sheet_crs, transformed_points
from .result_files import TABLE, write_features, write_points

_OWNER = "datumfit/results"  # on the group and on each layer: the name
_KIND = "datumfit/kind"
_ORIGINAL = "datumfit/original"  # the layer's own id, which a user's duplicate does not share
_CHOSEN = "datumfit/exaggeration"
_FILE_NAME = "datumfit_results.gpkg"


def is_result_layer(layer: QgsMapLayer) -> bool:
    """A user's duplicate of one is not."""
    return bool(layer.customProperty(_ORIGINAL) == layer.id())


class ResultLayers:
    """Holds no layer: each is looked up in the project, so users may move, rename or remove it."""

    def __init__(self, project: QgsProject, name: str) -> None:
        self._project, self._name = project, name

    @property
    def residuals(self) -> QgsVectorLayer | None:
        return self._layer("residuals")

    @property
    def transformed(self) -> QgsVectorLayer | None:
        return self._layer("transformed")

    @property
    def area(self) -> QgsVectorLayer | None:
        return self._layer("area")

    @property
    def exaggeration(self) -> float | None:
        """The factor in use; None before there is a layer."""
        layer = self.residuals
        return None if layer is None else styles.exaggeration_of(layer)

    def set_exaggeration(self, factor: float | None) -> None:
        """A factor is kept through refits. None goes back to the automatic one."""
        if (layer := self.residuals) is not None:
            styles.set_exaggeration(layer, factor)
            layer.setCustomProperty(_CHOSEN, float(factor or 0))
            self._project.setDirty(True)

    def show(self, fit: Fit) -> None:
        drawn = ResidualMap.of(fit)
        crs = sheet_crs(drawn.sheet)
        # All files first, so that a failure leaves the layers of one fit, not of two.
        area, moved, residuals = (self._project.createAttachedFile(_FILE_NAME) for _ in range(3))
        try:
            write_features(area, area_fields(), AREA_GEOMETRY, crs, area_features(drawn.sheet))
            write_points(moved, transformed_points(fit), crs)
            write_points(residuals, residual_points(drawn), crs)
            self._put("area", tr("Control area"), area, crs, styles.style_outline)
            self._put("transformed", tr("Transformed points"), moved, crs, styles.style_transformed)
            layer = self._put("residuals", tr("Residuals"), residuals, crs, lambda layer: None)
        finally:
            self._drop_unused_files()
        styles.style_map(layer, drawn, float(layer.customProperty(_CHOSEN, 0)) or None)
        self._project.setDirty(True)

    def show_alone(self) -> None:
        """Ticks these layers and unticks other fits': two residual maps can't be read together."""
        for node in self._project.layerTreeRoot().findLayers():
            if (layer := node.layer()) is not None and is_result_layer(layer):
                node.setItemVisibilityChecked(layer.customProperty(_OWNER) == self._name)

    def _layer(self, kind: str) -> QgsVectorLayer | None:
        for layer in self._project.mapLayers().values():
            marks = [layer.customProperty(key) for key in (_OWNER, _KIND)]
            if marks == [self._name, kind] and is_result_layer(layer):
                return layer
        return None

    def _put(
        self,
        kind: str,
        title: str,
        path: str,
        crs: QgsCoordinateReferenceSystem,
        style: Callable[[QgsVectorLayer], None],
    ) -> QgsVectorLayer:
        # Given a bare path, QGIS deletes the file with any one of the layers that read it.
        layer, source = self._layer(kind), f"{path}|layername={TABLE}"
        if layer is None:
            options = QgsVectorLayer.LayerOptions(self._project.transformContext(), False)
            options.skipCrsValidation = True
            layer = AttachedLayer(source, title, "ogr", options)
            layer.setCrs(crs)
            layer.setReadOnly(True)  # the next refit would overwrite an edit
            for key, value in ((_OWNER, self._name), (_KIND, kind), (_ORIGINAL, layer.id())):
                layer.setCustomProperty(key, value)
            style(layer)
            self._project.addMapLayer(layer, False)
            self._group().insertLayer(0, layer)
        else:
            subset = layer.subsetString()
            layer.setDataSource(source, layer.name(), "ogr", QgsDataProvider.ProviderOptions())
            layer.setCrs(crs)
            if subset:
                layer.setSubsetString(subset)
            layer.triggerRepaint()
        return layer

    def _group(self) -> QgsLayerTreeGroup:
        root = self._project.layerTreeRoot()
        groups = root.findGroups()
        for group in groups:
            if group.customProperty(_OWNER) == self._name:
                return group
            groups += group.findGroups()
        group = root.insertGroup(0, self._name)
        group.setCustomProperty(_OWNER, self._name)
        return group

    def _drop_unused_files(self) -> None:
        layers = self._project.mapLayers().values()
        sources = "\n".join(layer.source() for layer in layers)
        for path in self._project.attachedFiles():
            if path.endswith(_FILE_NAME) and Path(path).name not in sources:
                self._project.removeAttachedFile(path)
