"""The bundled Finnish sample as layers. They are copies, so no edit reaches the plugin's files."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDatumTransform,
    QgsFillSymbol,
    QgsMarkerSymbol,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl

from .layers.attached import AttachedLayer
from .layers.maps.result_files import write_features
from .translation import tr

FOLDER = Path(__file__).parents[1] / "resources" / "sample"
_MARK = "datumfit/sample"


def load_sample(project: QgsProject, folder: Path | None = None) -> dict[str, QgsVectorLayer]:
    """By file name. The copies go into `folder`, or else are saved inside the project."""
    loaded = {layer.customProperty(_MARK): layer for layer in project.mapLayers().values()}
    root, title, layers = project.layerTreeRoot(), tr("DatumFit sample: Finland"), {}
    group = root.findGroup(title) or root.insertGroup(0, title)
    _settle_drawing(project)
    for file, name, crs, symbol in (
        ("ykj.csv", tr("YKJ (source)"), "EPSG:2393", _marker("triangle", "#0072b2")),
        ("etrs_tm35fin.csv", tr("TM35FIN (target)"), "EPSG:3067", _marker("circle", "#999999")),
        ("heights.csv", tr("Bench marks"), "EPSG:2393", _marker("square", "#009e73")),
        ("parcels.geojson", tr("Parcels (YKJ)"), "EPSG:2393", _fill("#e69f00")),
    ):
        stem = Path(file).stem
        if stem not in loaded:
            copy = f"{stem}.gpkg"
            path = str(folder / copy) if folder else project.createAttachedFile(copy)
            original, system = _original(FOLDER / file, crs), QgsCoordinateReferenceSystem(crs)
            write_features(
                path, original.fields(), original.wkbType(), system, original.getFeatures()
            )
            loaded[stem] = layer = AttachedLayer(path, name, "ogr")
            layer.setCustomProperty(_MARK, stem)
            layer.renderer().setSymbol(symbol)
            project.addMapLayer(layer, False)
            group.addLayer(layer).setItemVisibilityChecked(stem != "heights")
        layers[stem] = loaded[stem]
    return layers


def _settle_drawing(project: QgsProject) -> None:
    """Otherwise QGIS asks how to draw the two systems together. No fit uses this operation."""
    pair = [QgsCoordinateReferenceSystem(code) for code in ("EPSG:2393", "EPSG:3067")]
    context = project.transformContext()
    usable = [each.proj for each in QgsDatumTransform.operations(*pair) if each.isAvailable]
    if usable and not context.hasTransform(*pair):
        context.addCoordinateOperation(*pair, usable[0])
        project.setTransformContext(context)


def _original(path: Path, crs: str) -> QgsVectorLayer:
    if path.suffix != ".csv":
        return QgsVectorLayer(str(path), path.stem, "ogr")
    address = QUrl.fromLocalFile(str(path)).toEncoded().data().decode()
    return QgsVectorLayer(f"{address}?type=csv&xField=x&yField=y&crs={crs}", "", "delimitedtext")


def _marker(shape: str, colour: str) -> QgsMarkerSymbol:
    return QgsMarkerSymbol.createSimple(
        {"name": shape, "color": colour, "size": "1.4", "outline_style": "no"}
    )


def _fill(colour: str) -> QgsFillSymbol:
    return QgsFillSymbol.createSimple(
        {"style": "no", "outline_color": colour, "outline_width": "0.4"}
    )
