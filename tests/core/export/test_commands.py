"""The ready command lines, run by a shell as they are."""

import os
import shutil
import subprocess

import export_models as models
import numpy as np
import pytest

from datumfit.core.export import export
from datumfit.core.export.commands import shell_line

gdal, ogr = pytest.importorskip("osgeo.gdal"), pytest.importorskip("osgeo.ogr")
pytestmark = pytest.mark.skipif(
    os.name == "nt" or not all(map(shutil.which, ("cct", "ogr2ogr", "gdalwarp"))),
    reason="needs a POSIX shell, cct, ogr2ogr and gdalwarp",
)


@pytest.fixture(
    scope="module",
    params=[
        ("north_first", "spline", "proj"),
        ("geographic", "spline", "ntv2"),
        ("to_site", "polynomial", "wkt"),
        ("local", "helmert", "proj"),
        ("composed", "spline", "proj"),
        ("heights", "spline", "gtx"),
    ],
    ids="-".join,
)
def case(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / '测量 Ölçü\'s "$HOME" & co'
    folder.mkdir()
    model = models.model(*request.param[:2])
    return model, export(model, request.param[2], folder / "a b").commands


def run(line, folder):
    return subprocess.check_output(line, shell=True, cwd=folder, text=True)


def check(model, rows, moved):
    assert models.apart(model.frame.target, np.array(moved), model.transform(rows)).max() < 0.005


def test_cct(case, tmp_path):
    (model, commands), rows = case, case[0].points.source
    np.savetxt(tmp_path / "input.txt", rows, "%.11f")
    lines = run(commands["cct"], tmp_path).splitlines()
    check(model, rows, np.loadtxt(lines)[:, : rows.shape[1]])


def test_ogr2ogr(case, tmp_path):
    (model, commands), rows = case, case[0].points.source
    data = ogr.GetDriverByName("GPKG").CreateDataSource(str(tmp_path / "input.gpkg"))
    layer = data.CreateLayer("points")
    for row in rows.tolist():
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POINT ({' '.join(map(str, row))})"))
        layer.CreateFeature(feature)
    del layer, data
    run(commands["ogr2ogr"], tmp_path)
    data = ogr.Open(str(tmp_path / "output.gpkg"))
    check(model, rows, [f.GetGeometryRef().GetPoint()[: rows.shape[1]] for f in data.GetLayer(0)])


def test_gdalwarp(case, tmp_path):
    model, commands = case
    centre, pixel = (
        model.points.source[0],
        1e-6 if model.source_system.kind == "geographic" else 0.1,
    )
    image = gdal.GetDriverByName("GTiff").Create(
        str(tmp_path / "input.tif"), 21, 21, 1, gdal.GDT_Float32
    )
    image.SetGeoTransform([centre[0] - 10.5 * pixel, pixel, 0, centre[1] + 10.5 * pixel, 0, -pixel])
    image.GetRasterBand(1).Fill(100)
    del image
    run(commands["gdalwarp"], tmp_path)
    image = gdal.Open(str(tmp_path / "output.tif"))
    middle = gdal.ApplyGeoTransform(
        image.GetGeoTransform(), image.RasterXSize / 2, image.RasterYSize / 2
    )
    wanted = model.transform([[*centre[:2], 100]])
    if model.job != "height":
        wanted = model.transform([[*centre[:2], 0]])
    flat = [np.array([[*xy[:2], 0]]) for xy in (middle, wanted[0])]
    assert models.apart(model.frame.target, *flat) < 0.1
    value = np.frombuffer(image.ReadRaster(10, 10, 1, 1), "f4")
    assert value == pytest.approx(wanted[0, 2] if model.job == "height" else 100, abs=0.01)


def test_gdalwarp_is_not_offered_for_heights_in_feet(tmp_path):
    commands = export(models.model("heights_feet", "plane"), "proj", tmp_path / "a").commands
    assert list(commands) == ["cct", "ogr2ogr"]


def test_windows_quoting():
    line = shell_line(["ogr2ogr", "-ct", '+file="C:/a & b/c.json"', "+x=1,2"], windows=True)
    assert line == 'ogr2ogr -ct "+file=""C:/a & b/c.json""" "+x=1,2"'
