"""What exists is never spoiled, and what is lost is never silent."""

import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from moved_layers import TARGET, contents, layer_of, model, opened, saved, vertices, written
from osgeo import ogr
from qgis.core import NULL
from qgis.PyQt.QtCore import QByteArray, QDate

from datumfit.core.errors import CancelledError, InputError, OutputError
from datumfit.core.progress import Progress
from datumfit.ui.layers import geopackages, vector_sources
from datumfit.ui.layers.applying.outcomes import VectorOptions
from datumfit.ui.layers.applying.vectors import transform_vector
from datumfit.ui.layers.vector_outputs import Destination
from datumfit.ui.layers.vector_sources import VectorSource

pytestmark = pytest.mark.usefixtures("qgis_app")
POINTS = [f"Point ({n} {n})" for n in range(6)]


def transform(layer, output, kind="bent", options=None, **more):
    source, destination = VectorSource.of(opened(layer)), Destination.of(str(output))
    return transform_vector(source, model(kind), destination, options or VectorOptions(), **more)


def counts(path):
    file = ogr.Open(str(path))
    return {layer.GetName(): layer.GetFeatureCount() for layer in file}


def old_output(folder, name):
    file, _, table = name.partition("|layername=")
    if table:
        written(layer_of(*POINTS[:3]), folder / file, "other")
    return written(layer_of(*POINTS[:2]), folder / file, table)


NAMES = ["out.gpkg", "out.shp", "out.gpkg|layername=parcels"]


@pytest.mark.parametrize("name", NAMES)
def test_a_cancelled_run_changes_no_file(tmp_path, monkeypatch, name):
    output, shares = old_output(tmp_path, name), [0]
    before = contents(tmp_path)
    monkeypatch.setattr(vector_sources, "_BATCH_FEATURES", 2)
    with pytest.raises(CancelledError):
        transform(
            layer_of(*POINTS), output, progress=Progress(shares.append, lambda: shares[-1] > 0)
        )
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "output", ["{}|layername=parcels", "ogr:dbname='{}' table=\"parcels\" (geom)"]
)
def test_one_table_of_a_geopackage_is_replaced_and_the_others_stay(tmp_path, output):
    old_output(tmp_path, NAMES[2])
    layer = layer_of(*POINTS, None, fields="field=name:string", rows="abcdefg")
    outcome = transform(layer, output.format(tmp_path / "out.gpkg"))
    assert counts(tmp_path / "out.gpkg") == {"other": 3, "parcels": 7}
    result = opened(outcome.uri)
    assert [(f.id(), f["name"]) for f in result.getFeatures()] == list(enumerate("abcdefg", 1))
    assert result.crs().authid() == TARGET and not result.getFeature(7).hasGeometry()


def test_a_geopackage_named_alone_keeps_its_other_tables(tmp_path):
    old_output(tmp_path, NAMES[2])
    outcome = transform(layer_of(*POINTS), tmp_path / "out.gpkg")
    assert counts(tmp_path / "out.gpkg") == {"other": 3, "parcels": 2, "out": 6}
    assert opened(outcome.uri).featureCount() == 6


@pytest.mark.parametrize("is_open", [False, True])
def test_a_geopackage_of_one_table_is_the_old_output(tmp_path, is_open):
    written(layer_of(*POINTS[:2]), tmp_path / "out.gpkg", "earlier")
    reader = ogr.Open(str(tmp_path / "out.gpkg"), 1)
    reader.ReleaseResultSet(reader.ExecuteSQL("PRAGMA journal_mode=WAL"))
    assert reader.GetLayer().GetNextFeature() and (tmp_path / "out.gpkg-wal").exists()
    reader = reader if is_open else None
    transform(layer_of(*POINTS), tmp_path / "out.gpkg")
    assert list(counts(tmp_path / "out.gpkg").values()) == [6]


def test_a_failure_while_the_table_is_copied_in_is_rolled_back(tmp_path, monkeypatch):
    output = old_output(tmp_path, NAMES[2])
    copy = geopackages._copy_features
    monkeypatch.setattr(geopackages, "_copy_features", lambda *same: (copy(*same), copy(*same)))
    with pytest.raises(OutputError, match="UNIQUE"):
        transform(layer_of(*POINTS), output)
    assert counts(tmp_path / "out.gpkg") == {"other": 3, "parcels": 2}


@pytest.mark.parametrize("name", NAMES)
def test_the_input_is_never_the_output(tmp_path, name):
    uri = old_output(tmp_path, name)
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(OutputError, match="is an input"):
        transform(uri, f"{tmp_path}/link/{name}")
    assert opened(uri).featureCount() == 2


def test_another_table_beside_the_input_is_allowed(tmp_path):
    transform(old_output(tmp_path, NAMES[2]), f"{tmp_path}/out.gpkg|layername=new")
    assert counts(tmp_path / "out.gpkg") == {"other": 3, "parcels": 2, "new": 2}


def test_an_inputs_sidecar_and_the_model_are_not_overwritten(tmp_path):
    uri, model_file = written(layer_of(*POINTS), tmp_path / "a.shp"), saved(tmp_path)
    before = contents(tmp_path)
    for output in (tmp_path / "a.csv", model_file):
        with pytest.raises(OutputError, match="is an input"):
            transform(uri, output, inputs=[model_file])
    assert contents(tmp_path) == before


def test_an_old_shapefiles_crs_and_index_do_not_outlive_it(tmp_path):
    output = old_output(tmp_path, "out.shp")
    (tmp_path / "out.qix").write_bytes(b"old")
    transform(layer_of(*POINTS, crs=None), output, "local")
    assert set(contents(tmp_path)) == {"out.shp", "out.shx", "out.dbf", "out.cpg"}


def test_a_locked_shapefile_keeps_its_sidecars(tmp_path, monkeypatch):
    output, rename = old_output(tmp_path, "out.shp"), Path.replace
    before = contents(tmp_path)

    def locked(path, target):
        if str(target) == output:
            raise PermissionError(13, "In use")
        return rename(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(OutputError, match="In use"):
        transform(layer_of(*POINTS), output)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing/out.gpkg", "No such file"),
        ("out.nonsense", "No vector format"),
        ("out.kml", "would claim WGS 84"),
        ("out.tab", "round the coordinates"),
        ("out.xlsx", "no geometry"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, name, cause):
    with pytest.raises(OutputError, match=cause):
        transform(layer_of(*POINTS, fields="field=a:string", rows="abcdef"), tmp_path / name)
    assert not contents(tmp_path)


def test_geojson_is_refused_for_a_local_grid(tmp_path):
    with pytest.raises(OutputError, match="can't hold Local grid"):
        transform(layer_of(*POINTS, crs=None), tmp_path / "out.geojson", "local")


@pytest.mark.parametrize("suffix", ["csv", "fgb", "gml", "geojson", "shp"])
def test_other_formats_hold_the_coordinates(tmp_path, suffix):
    layer = layer_of(POINTS[1], fields="field=WKT:string", rows="a")
    found = vertices(transform(layer, tmp_path / f"out.{suffix}").uri)[:, :2]
    assert found == pytest.approx(model().transform(vertices(layer)[:, :2]), abs=1e-5, rel=0)


def test_what_a_shapefile_loses_is_said(tmp_path):
    layer = layer_of("CircularString (0 0, 9 9, 18 0)", fields="field=parcel_number:integer")
    notes = " ".join(transform(layer, tmp_path / "out.shp").notes)
    assert "no arcs" in notes and "'parcel_number' is shortened" in notes


def test_a_value_that_a_shapefile_would_cut_short_is_refused(tmp_path):
    layer = layer_of(POINTS[0], fields="field=note:string(0)", rows=[["long " * 80]])
    with pytest.raises(OutputError, match="does not fit"):
        transform(layer, tmp_path / "out.shp")


def test_an_input_that_is_cut_short_is_refused(tmp_path):
    uri = written(layer_of(*POINTS * 50, fields="field=a:string(80)"), tmp_path / "in.shp")
    with open(tmp_path / "in.dbf", "r+b") as file:
        file.truncate(10_000)
    with pytest.raises(InputError, match="Can't read all of"):
        transform(uri, tmp_path / "out.gpkg")


def test_values_of_every_type_are_kept(tmp_path):
    values = [2**40, 0.1, True, QDate(1987, 6, 5), QByteArray(b"\0\1"), "0071"]
    kinds = ["long", "double", "boolean", "date", "binary", "string"]
    fields = "&".join(f"field=a_{kind}:{kind}" for kind in kinds)
    layer = layer_of(*POINTS[:2], fields=fields, rows=[values, [None] * 6])
    first, second = opened(transform(layer, tmp_path / "out.gpkg").uri).getFeatures()
    assert first.attributes() == [1, *values]
    assert second.attributes()[:5] == [2, *[NULL] * 4]


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp"])
def test_a_layer_with_no_features(tmp_path, name):
    layer = layer_of(*POINTS)
    layer.dataProvider().truncate()
    assert opened(transform(layer, tmp_path / name).uri).featureCount() == 0


def test_a_cancelled_run_on_a_removed_layer_leaves_no_iterator_open(tmp_path):
    source = VectorSource.of(opened(written(layer_of(*POINTS), tmp_path / "in.gpkg")))
    iterator = source.features()
    with pytest.raises(CancelledError):
        next(replace(source, features=lambda: iterator).batches(Progress(cancelled=lambda: True)))
    assert iterator.isClosed()


CHILD = """
import os, resource, signal, sys
import conftest
from qgis.core import QgsApplication, QgsVectorLayer
app = QgsApplication([], False); app.initQgis()
from osgeo import ogr
from datumfit.core import DatumFitError, load_model
from datumfit.ui.layers.applying import vectors
source = vectors.VectorSource.of(QgsVectorLayer(sys.argv[1]))
model = load_model(sys.argv[2])
def run(output):
    try:
        destination = vectors.Destination.of(output)
        vectors.transform_vector(source, model, destination, vectors.VectorOptions())
    except DatumFitError as error:
        print(type(error).__name__, flush=True)
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, resource.RLIM_INFINITY))
for output in sys.argv[3:]:
    run(output)
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
create = ogr.Layer.CreateFeature
def die(layer, feature):
    if feature.GetFID() == 8000:
        os.kill(os.getpid(), signal.SIGKILL)
    return create(layer, feature)
ogr.Layer.CreateFeature = die
run(sys.argv[-1])
"""


def test_a_full_disk_is_reported_and_a_killed_run_spoils_nothing(tmp_path):
    given = written(layer_of(*POINTS * 1500), tmp_path / "in.gpkg")
    (folder := tmp_path / "outputs").mkdir()
    names = ["a.gpkg", "b.shp", "c.geojson", "d.csv", "e.gpkg|layername=parcels"]
    outputs, before = [old_output(folder, name) for name in names], contents(folder)
    child = subprocess.run(
        [sys.executable, "-c", CHILD, given, saved(tmp_path), *outputs],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert child.returncode == -signal.SIGKILL, child.stderr[-2000:]
    assert child.stdout.split() == ["OutputError"] * len(names)
    assert counts(folder / "e.gpkg") == {"other": 3, "parcels": 2}
    assert before.items() <= contents(folder).items()
