"""The fit and study algorithms."""

import csv

import numpy as np
import planted
import pytest
from point_layers import layer_of, point_layer, wait_until
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from surveys import check_mask, columns, data_file, read_pairs, read_rows

from datumfit.core import CommonPoints, catalogue, fit, load_fit, load_model
from datumfit.core.studies.entries import STUDIES
from datumfit.core.studies.run import run_study
from datumfit.ui.toolbox.provider import ALGORITHMS

POINTS = planted.distorted(30, ids=[f"P{n}" for n in range(1, 31)])
HEIGHTS = planted.heights(30, ids=POINTS.ids)


def joined(source, target):
    return {"SOURCE": source, "SOURCE_ID": "name", "TARGET": target, "TARGET_ID": "name"}


def saved(layer, path):
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(path.suffix)
    context = QgsProject.instance().transformContext()
    QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), context, options)
    return str(path)


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.warnings = []

    def pushWarning(self, text):
        self.warnings.append(text)


@pytest.fixture
def inputs(tmp_path):
    layers = point_layer(POINTS.source), point_layer(POINTS.target)
    return {**joined(*layers), "MODEL": str(tmp_path / "model.json"), "METHOD": "helmert"}


@pytest.fixture
def no_legend(toolbox, monkeypatch):
    """Processing would hand the test interface's stand-in for the legend to C++."""
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None, raising=False)


@pytest.fixture
def bench_marks():
    old, new = HEIGHTS.source[:, 2].tolist(), HEIGHTS.target[:, 2].tolist()
    layer = point_layer(HEIGHTS.source[:, :2], old=old, new=new)
    return {"INPUT": layer, "ID": "name", "SOURCE_HEIGHT": "old", "TARGET_HEIGHT": "new"}


@pytest.mark.parametrize("method, least, most", [("helmert", 1.0, 1.4), ("grnn", 0, 0.30)])
def test_finland_gives_the_cores_numbers(toolbox, tmp_path, method, least, most):
    names, source, target = read_pairs("finland.csv")
    check = check_mask(len(names), 74)
    layers = (
        point_layer(source, "EPSG:2393", name=names, check=check.tolist()),
        point_layer(target, "EPSG:3067", name=names),
    )
    points = CommonPoints.horizontal(source, target, 2393, 3067, ids=names, check=check)

    outputs = toolbox(
        "fithorizontal", **joined(*layers), METHOD=method, CHECK="check", MODEL="TEMPORARY_OUTPUT"
    )

    result = load_fit(outputs["MODEL"])
    np.testing.assert_array_equal(result.parts[0].residuals, fit(points, method).parts[0].residuals)
    assert least < result.parts[0].check_error.rmse < most


def test_gnss_to_grid_and_normal_height(toolbox):
    names, source, target = read_pairs("czech_stations.csv", "xyz")
    layers = (
        point_layer(source, "EPSG:4937", name=names),
        point_layer(target[:, :2], "EPSG:5514", name=names, h=target[:, 2].tolist()),
    )
    settings = {"METHOD": "helmert", "HEIGHT_METHOD": "spline", "TARGET_HEIGHT": "h"}
    points = CommonPoints.spatial(source, target, 4937, 5514, ids=names)

    model = toolbox("fitspatial", **joined(*layers), **settings, MODEL="TEMPORARY_OUTPUT")["MODEL"]

    expected = fit(points, "helmert", height_method="spline").model.transform(source)
    np.testing.assert_array_equal(load_model(model).transform(source), expected)


def test_heights_over_a_geoid(toolbox):
    rows, geoid = read_rows("colorado_geoid.csv")[:40], str(data_file("colorado_egm2008.tif"))
    xy, (old, new) = columns(rows, "x", "y"), columns(rows, "source_height", "target_height").T
    layer = point_layer(xy, "EPSG:4326", old=old.tolist(), new=new.tolist())
    fields = {"SOURCE_HEIGHT": "old", "TARGET_HEIGHT": "new", "MODEL": "TEMPORARY_OUTPUT"}

    outputs = toolbox("fitheight", INPUT=layer, METHOD="plane", GEOID=geoid, **fields)

    points = CommonPoints.height(xy, old, new, 4326)
    assert outputs["EXPECTED_ERROR"] == fit(points, "plane", geoid=geoid).expected_error < 0.2


@pytest.mark.parametrize("job", catalogue.JOB_SPACES)
def test_every_setting_is_a_parameter_and_only_the_layer_is_required(job):
    algorithm = next(a for a in ALGORITHMS if a().name() == f"fit{job}")().create()
    parameters = {each.name(): each for each in algorithm.parameterDefinitions()}
    required = {name for name, each in parameters.items() if not each.checkValueIsAcceptable(None)}

    assert {name.upper() for name in catalogue.all_settings(job)} <= parameters.keys()
    assert required - {"METHOD"} == {"INPUT" if job == "height" else "SOURCE", "MODEL"}
    assert all(each.help() for each in parameters.values())


def test_only_the_settings_given_reach_the_model(toolbox, inputs):
    inputs |= {"METHOD": "grnn", "NORMALIZER": "tanh", "TREND": "translation", "SCREEN": False}
    log = Log()

    toolbox("fithorizontal", **inputs, SPREAD=1234.5678901234, HIDDEN=4, feedback=log)

    assert load_model(inputs["MODEL"]).settings == {
        "normalizer": "tanh",
        "trend": "translation",
        "screen": False,
        "spread": 1234.5678901234,
        "hidden": 4,
    }
    assert "HIDDEN had no effect: it is a setting of bp." in log.warnings


@pytest.mark.parametrize(
    "changes, cause",
    [
        (lambda: {"TARGET": point_layer(POINTS.target[:2], name=["A", "B"])}, "No names match"),
        (lambda: {"TARGET": point_layer(POINTS.target[:1])}, "needs at least 2"),
        (
            lambda: {"SOURCE": layer_of("Polygon", ["Polygon((0 0,1 0,1 1,0 0))"], name=["P1"])},
            "holds polygons",
        ),
        (lambda: {"TARGET_ID": None}, "field that names the points"),
        (lambda: {"TARGET": "/no/such.gpkg"}, "TARGET"),
        (lambda: {"SOURCE_CRS": "EPSG:999999"}, "SOURCE_CRS"),
        (lambda: {"METHOD": "plane"}, "METHOD"),
        (lambda: {"METHOD": 3}, "METHOD|no method"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_old_model(
    toolbox, inputs, tmp_path, changes, cause
):
    (tmp_path / "model.json").write_text("old")

    with pytest.raises(QgsProcessingException, match=cause):
        toolbox("fithorizontal", **inputs | changes())

    assert (tmp_path / "model.json").read_text() == "old"


@pytest.mark.parametrize("output, file", [("MODEL", "a.json"), ("RESIDUALS", "a.gpkg")])
def test_an_input_is_never_overwritten(toolbox, inputs, tmp_path, output, file):
    path = saved(inputs["SOURCE"], tmp_path / file.replace("json", "geojson"))
    path = str((tmp_path / file.replace("json", "geojson")).rename(tmp_path / file))

    with pytest.raises(QgsProcessingException, match="is an input"):
        toolbox("fithorizontal", **inputs | {"SOURCE": path, "SOURCE_NO_CRS": True, output: path})

    assert QgsVectorLayer(path).fields().names()[-1] == "name"


def test_the_outputs(toolbox, inputs, tmp_path):
    names = ["=1+1", *POINTS.ids[1:]]
    target = POINTS.target + 5 * (np.arange(30) == 9)[:, None]
    inputs |= joined(point_layer(POINTS.source, name=names), point_layer(target, name=names))
    files = {name: str(tmp_path / f"{name}.csv") for name in ("RESIDUALS", "METRICS")}
    inputs |= {"METHOD": "auto", "REPORT": str(tmp_path / "report.html"), "TOLERANCE": 0.001}

    outputs = toolbox("fithorizontal", **inputs, **files)

    result = load_fit(outputs["MODEL"])
    residuals, metrics = (
        list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines())) for name in files
    )
    assert (outputs["BLUNDERS"], outputs["PASSED"]) == ("P10", False)
    assert (residuals[0]["name"], residuals[9]["role"]) == ("'=1+1", "blunder")
    assert metrics[0]["method"] == outputs["FITTED_METHOD"] == result.method
    assert float(metrics[0]["cv_rmse"]) == pytest.approx(result.expected_error)
    assert {row["method"] for row in metrics} == {row.method for row in result.parts[0].ranking}
    assert "P10" in (tmp_path / "report.html").read_text()


def test_two_outputs_share_a_geopackage_with_an_input(toolbox, inputs, tmp_path):
    path = saved(inputs["SOURCE"], tmp_path / "job.gpkg")
    tables = {
        name: f"ogr:dbname='{path}' table=\"{name}\" (geom)" for name in ("RESIDUALS", "METRICS")
    }

    outputs = toolbox("fithorizontal", **inputs | {"SOURCE": path}, **tables)

    layers = (f"{path}|layername=job", outputs["RESIDUALS"], outputs["METRICS"])
    assert [QgsVectorLayer(each).featureCount() for each in layers] == [30, 30, 1]


@pytest.mark.parametrize("where", ["TEMPORARY_OUTPUT", "residuals.gpkg"])
def test_loaded_residuals_are_styled(toolbox, inputs, tmp_path, qgis_new_project, no_legend, where):
    import processing

    toolbox("fithorizontal", **inputs)
    where = where if where.isupper() else str(tmp_path / where)
    inputs["RESIDUALS"] = QgsProcessingOutputLayerDefinition(where, QgsProject.instance())

    processing.runAndLoadResults("datumfit:fithorizontal", inputs)

    (layer,) = QgsProject.instance().mapLayers().values()
    assert (layer.featureCount(), layer.renderer().type()) == (30, "RuleRenderer")


def test_selected_features_only(toolbox, inputs, qgis_new_project):
    layer = QgsProject.instance().addMapLayer(inputs["SOURCE"])
    layer.selectByIds([1, 2, 3, 4])

    toolbox(
        "fithorizontal",
        **inputs | {"SOURCE": QgsProcessingFeatureSourceDefinition(layer.id(), True)},
    )

    assert sorted(load_model(inputs["MODEL"]).points.ids) == ["P1", "P2", "P3", "P4"]


def test_a_graphical_model_fits_and_transforms(toolbox, inputs, tmp_path):
    toolbox("fithorizontal", **inputs)
    source, target = (
        saved(inputs[side], tmp_path / f"{side}.gpkg") for side in ("SOURCE", "TARGET")
    )
    static = QgsProcessingModelChildParameterSource.fromStaticValue
    fitting = QgsProcessingModelChildAlgorithm("datumfit:fithorizontal")
    fitting.setChildId("fit")
    for name, value in {**joined(source, target), "METHOD": "helmert"}.items():
        fitting.addParameterSources(name, [static(value)])
    moving = QgsProcessingModelChildAlgorithm("datumfit:transformvector")
    moving.addParameterSources("INPUT", [static(source)])
    link = QgsProcessingModelChildParameterSource.fromChildOutput("fit", "MODEL")
    moving.addParameterSources("MODEL", [link])
    moving.setChildId("move")
    output = QgsProcessingModelOutput("moved")
    output.setChildOutputName("OUTPUT")
    moving.setModelOutputs({"moved": output})
    chain = QgsProcessingModelAlgorithm()
    for child in (fitting, moving):
        chain.addChildAlgorithm(child)
    chain.updateDestinationParameters()
    (destination,) = chain.destinationParameterDefinitions()

    path = str(tmp_path / "moved.gpkg")
    _, succeeded = chain.run({destination.name(): path}, QgsProcessingContext(), Log())

    moved = [tuple(f.geometry().asPoint()) for f in QgsVectorLayer(path).getFeatures()]
    assert succeeded
    np.testing.assert_array_equal(moved, load_model(inputs["MODEL"]).transform(POINTS.source))


def test_batch_mode_fits_three_surveys(toolbox, inputs, tmp_path, qgis_iface, no_legend):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    toolbox("fithorizontal", **inputs)
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("datumfit:fithorizontal")
    dialog = BatchAlgorithmDialog(algorithm, qgis_iface.mainWindow())
    panel, methods = dialog.mainWidget(), ("helmert", "affine", "grnn")
    panel.addRow(3 - panel.batchRowCount())
    context = QgsProcessingContext()
    for row, method in enumerate(methods):
        points = planted.distorted(10 + row, row)
        layers = (
            saved(point_layer(xy), tmp_path / f"{side}{row}.gpkg")
            for side, xy in enumerate((points.source, points.target))
        )
        values = {**joined(*layers), "METHOD": method}
        for wrapper in filter(None, panel.wrappers[row]):
            if (name := wrapper.parameterDefinition().name()) in values:
                wrapper.setParameterValue(values[name], context)
        for name, file in (("MODEL", f"{row}.json"), ("REPORT", f"{row}.html")):
            cell = panel.tblParameters.cellWidget(row + 1, panel.parameter_to_column[name])
            cell.setValue(str(tmp_path / file))

    dialog.runAlgorithm()
    wait_until(lambda: not QgsApplication.taskManager().countActiveTasks())

    models = [load_model(tmp_path / f"{row}.json") for row in range(3)]
    assert [(m.method, len(m.points), m.settings) for m in models] == [
        (method, 10 + row, {}) for row, method in enumerate(methods)
    ]
    assert all((tmp_path / f"{row}.html").stat().st_size for row in range(3))


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_a_study_writes_the_cores_tables_and_its_figures(
    toolbox, inputs, bench_marks, tmp_path, study
):
    quick = {"epochs": 3} if any(setting.id == "epochs" for setting in study.settings) else {}
    on_heights = study.job == "height"
    given = bench_marks if on_heights else joined(inputs["SOURCE"], inputs["TARGET"])
    given |= {name.upper(): value for name, value in quick.items()}

    outputs = toolbox(f"study{study.id.replace('_', '')}", **given, OUTPUT=str(tmp_path / "new"))

    expected = run_study(study.id, HEIGHTS if on_heights else POINTS, **quick)
    with open(outputs["TABLE"], encoding="utf-8-sig") as file:
        _, *rows = csv.reader(file)
    assert [row[:4] for row in rows] == [row[:4] for row in expected.tables[0].texts()]
    assert outputs["FINDING"][:60] == expected.finding[:60]  # the rest may hold timings
    assert len(list((tmp_path / "new").glob("*.csv"))) == len(expected.tables)
    with open(outputs["FIGURE"], "rb") as file:
        assert file.read(4) == b"\x89PNG"
