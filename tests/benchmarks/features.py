"""Each feature through the core, the toolbox and the dialog, small and large, by the wall clock.

A dialog is timed from its button until its result is on show.
"""

import time
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from measuring import Fronts, timed
from point_layers import point_layer, wait_until
from qgis.core import QgsProject, QgsRasterLayer, QgsSettings, QgsVectorLayer
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QApplication
from qgis_inputs import csv_file, geopackage, geotiff, model_file, new_file, run_algorithm
from real_points import about, finnish_model
from window import Window, application

import datumfit
from datumfit.core import CommonPoints, fit
from datumfit.core.export import export
from datumfit.core.maps.surfaces import Surfaces
from datumfit.core.pointfiles.reading import read_points
from datumfit.core.pointfiles.writing import write_points
from datumfit.ui.dialog.apply import ApplyDialog
from datumfit.ui.dialog.export import ExportDialog
from datumfit.ui.dialog.export_points import ExportPointsDialog
from datumfit.ui.dialog.fitting.values import set_value
from datumfit.ui.dialog.import_points import ImportDialog
from datumfit.ui.dock import files
from datumfit.ui.report.report import write_report


@cache
def plugin():
    application()
    loaded = datumfit.classFactory(Window())
    loaded.initGui()
    loaded.iface.show()
    return loaded


def new_project(*layers):
    plugin()
    QgsProject.instance().clear()
    QgsSettings().remove("DatumFit")  # of the private profile that ./run gives
    for layer in layers:
        QgsProject.instance().layerTreeRoot().addLayer(
            QgsProject.instance().addMapLayer(layer, False)
        )


def seconds(work):
    """The least of two runs, so that neither front pays for the other's imports."""
    return timed(work, time.perf_counter, 2)[0]


def by_toolbox(name, suffix, output="OUTPUT", **parameters):
    algorithm = plugin().provider.algorithm(name)
    return seconds(lambda: run_algorithm(algorithm, suffix, output, **parameters))


def by_dialog(press, owner, busy=lambda: False):
    """Seconds from pressing until all is idle, and the longest that events had to wait."""
    moments = [time.perf_counter()]

    def is_idle():
        moments.append(time.perf_counter())
        return not (owner.progress.busy or busy())

    press()
    wait_until(is_idle, 600)
    QApplication.processEvents()
    is_idle()
    if owner.message.level == "error":
        raise RuntimeError(owner.message.text())
    return moments[-1] - moments[0], np.diff(moments).max()


@cache
def survey(count):
    """Finnish marks; beyond their number, marks made by the Finnish model with 2 cm of noise."""
    model, random = finnish_model(), np.random.RandomState(0)
    rows = random.permutation(len(model.points))[:count]
    source, target = model.points.source[rows], model.points.target[rows]
    if count > len(rows):
        source = about(source, count, 10_000)
        target = model.transform(source) + random.normal(0, 0.02, source.shape)
    return CommonPoints.horizontal(source, target, 2393, 3067)


def fits_and_reports():
    for count, method in ((30, "auto"), (684, "auto"), (20_000, "helmert")):
        points = survey(count)
        sides = (points.source, "EPSG:2393", "old"), (points.target, "EPSG:3067", "new")
        plugin()
        source, target = (point_layer(*side) for side in sides)
        new_project(source, target)
        given = {"SOURCE": source, "SOURCE_ID": "name", "TARGET": target, "TARGET_ID": "name"}
        yield from _fit_and_report(points, method, {**given, "METHOD": method})


def _fit_and_report(points, method, given):
    core, result = timed(lambda: fit(points, method), time.perf_counter, 2)
    toolbox = by_toolbox("fithorizontal", "json", "MODEL", **given)
    plugin().actions["fit"].trigger()
    dialog = plugin().fit_dialog
    set_value(dialog.method.box, method)
    wait_until(lambda: not dialog.preview.busy)
    shown = by_dialog(dialog.fit_button.click, dialog, lambda: plugin().dock.busy)
    yield Fronts(f"Fit `{method}`, {len(points):,} points", core, toolbox, *shown)

    core = seconds(lambda: write_report(result, new_file("pdf")))
    with_report = by_toolbox("fithorizontal", "json", "MODEL", REPORT=new_file("pdf"), **given)
    dock = plugin().dock
    choosing = patch.object(files, "to_save", lambda *_: new_file("pdf"))
    with choosing, patch.object(QDesktopServices, "openUrl"):
        shown = by_dialog(dock.outputs.report_button.click, dock, lambda: dock.busy)
    yield Fronts("Its report as PDF (the toolbox also fits)", core, with_report, *shown)


def _applied(layer):
    new_project(layer)
    dialog = ApplyDialog(plugin().iface, finnish_model())
    dialog.layers.tick()
    Path(folder := new_file("folder")).mkdir()
    dialog.folder.setFilePath(folder)
    return by_dialog(dialog.run_button.click, dialog)


def transforming():
    model = finnish_model()
    for count in (100, 20_000):
        path = geopackage(count, 50)
        vertices = np.repeat(about(model.points.source, count, 8000), 50, axis=0)
        yield Fronts(
            f"Transform {count:,} polygons of 50 vertices",
            seconds(lambda vertices=vertices: model.transform(vertices)),
            by_toolbox("transformvector", "gpkg", INPUT=path, MODEL=model_file()),
            *_applied(QgsVectorLayer(path, "polygons")),
        )
    for size in (500, 4000):
        path = geotiff(size, 10.0, np.uint8, 3)
        toolbox = by_toolbox("transformraster", "tif", INPUT=path, MODEL=model_file())
        shown = _applied(QgsRasterLayer(path, "photo"))
        yield Fronts(f"Transform an RGB raster of {size:,}²", None, toolbox, *shown)


def _export_and_map(model):
    new_project()
    model.save(path := new_file("json"))
    core = seconds(lambda: export(model, "ntv2", new_file("gsb")))
    toolbox = by_toolbox("export", "gsb", MODEL=path, FORMAT="ntv2")
    dialog = ExportDialog(plugin().iface, model)
    set_value(dialog.file_page.format, "ntv2")
    dialog.file_page.file.setFilePath(new_file("gsb"))
    shown = by_dialog(dialog.file_page.export_button.click, dialog)
    of_model = f"model of {len(model.points):,} points"
    yield Fronts(f"Export NTv2, {of_model}", core, toolbox, *shown)

    def both_surfaces():
        surfaces = Surfaces(model, "auto")
        for _, places in surfaces.cells().strips():
            metres = surfaces.sheet.to_frame(places)
            surfaces.corrections(metres), surfaces.radii(metres)

    toolbox = by_toolbox("surfacemap", "tif", "CORRECTION", MODEL=path, UNCERTAINTY=new_file("tif"))
    yield Fronts(f"Surface maps, {of_model}", seconds(both_surfaces), toolbox)


def exports_and_maps():
    for model in (fit(survey(30)).model, finnish_model()):
        yield from _export_and_map(model)


def _import_and_export(count):
    new_project()
    path = csv_file(count)
    core, read = timed(lambda: read_points(path), time.perf_counter, 2)
    toolbox = by_toolbox("importpoints", "gpkg", INPUT=path)
    importing = ImportDialog(plugin().iface)

    previewing = by_dialog(lambda: importing.file.setFilePath(path), importing)
    saving = by_dialog(importing.run_button.click, importing)
    shown = previewing[0] + saving[0], max(previewing[1], saving[1])
    yield Fronts(f"Import {count:,} points from CSV", core, toolbox, *shown)

    core = seconds(lambda: write_points(read.points, new_file("csv")))
    toolbox = by_toolbox("exportpoints", "csv", INPUT=importing.layers[0])
    exporting = ExportPointsDialog(plugin().iface)
    exporting.editors["file"].setFilePath(new_file("csv"))
    shown = by_dialog(exporting.run_button.click, exporting)
    yield Fronts(f"Export {count:,} points as CSV", core, toolbox, *shown)


def point_files():
    for count in (100, 100_000):
        yield from _import_and_export(count)
    new_project()


BENCHMARKS = (fits_and_reports, transforming, exports_and_maps, point_files)
