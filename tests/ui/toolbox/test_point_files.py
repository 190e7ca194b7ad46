"""`importpoints` and `exportpoints`."""

import math
from pathlib import Path

import pytest
from point_files import NAMES, POINTS, joined, save_xlsx, table_rows
from point_layers import layer_of, point_layer
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorLayer,
)

BOTH = "点名,原X,原Y,新X,新Y\nK1,3378901.2,512345.6,3378951.3,512445.7\n"


def positions(layer):
    vertices = (feature.geometry().vertexAt(0) for feature in layer.getFeatures())
    return [[vertex.x(), vertex.y(), vertex.z()] for vertex in vertices]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="points.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return str(tmp_path / name)

    return save


@pytest.mark.parametrize("output", ["memory:", "out.gpkg"])
def test_a_layer_with_z_and_predictable_fields(toolbox, tmp_path, output):
    rows = [["No", "Sağa", "Yukarı", "Kot", "fid", "NAME ", "geom"], *table_rows(())]
    rows = [rows[0], *([*row, 5, row[0], "x"] for row in rows[1:])]
    rows[3][3] = ""
    file = str(save_xlsx(tmp_path / "a.xlsx", Points=rows))
    output = output if output == "memory:" else str(tmp_path / output)
    result = toolbox("importpoints", INPUT=file, CRS="EPSG:5254", OUTPUT=output)
    layer = result["OUTPUT"] if output == "memory:" else QgsVectorLayer(result["OUTPUT"])
    assert layer.crs().authid() == "EPSG:5254"
    features = list(layer.getFeatures())
    assert [feature["name"] for feature in features] == NAMES
    assert [(f["fid"], f["geom"], f["code"]) for f in features] == [(5, "x", "")] * 3
    assert positions(layer)[:2] == POINTS[:2] and math.isnan(positions(layer)[2][2])
    assert features[0]["height"] == 912.31 and not features[2]["height"]
    assert (result["POINTS"], result["NOTES"]) == (3, "No height: Köşe.")


def test_two_systems_give_two_layers(toolbox, saved, tmp_path):
    given = {"INPUT": saved(BOTH, encoding="gbk"), "OUTPUT": str(tmp_path / "a.gpkg")}
    with pytest.raises(QgsProcessingException, match="Choose its encoding"):
        toolbox("importpoints", **given)
    given["ENCODING"] = "GBK"
    with pytest.raises(QgsProcessingException, match="Choose the axis order"):
        toolbox("importpoints", **given)
    given.update(AXIS_ORDER="north_east", TARGET_CRS="EPSG:4547")
    assert "second system was not saved" in toolbox("importpoints", **given)["NOTES"]
    with pytest.raises(QgsProcessingException, match="an output each"):
        toolbox("importpoints", **given, TARGET_OUTPUT=given["OUTPUT"])
    result = toolbox("importpoints", **given, TARGET_OUTPUT="memory:")
    source, target = QgsVectorLayer(result["OUTPUT"]), result["TARGET_OUTPUT"]
    assert positions(source)[0][:2] == [512345.6, 3378901.2] and not source.crs().isGeographic()
    assert positions(target)[0][:2] == [512445.7, 3378951.3]
    assert target.crs().authid() == "EPSG:4547"


def test_columns_and_an_unknown_crs(toolbox, saved):
    given = {"INPUT": saved(BOTH), "OUTPUT": "memory:", "EAST_COLUMN": "新Y", "NORTH_COLUMN": 4}
    assert positions(toolbox("importpoints", **given)["OUTPUT"])[0][0] == 512445.7
    with pytest.raises(QgsProcessingException, match="CRS"):
        toolbox("importpoints", **given, CRS="EPSG:1")


def test_a_temporary_layer_that_joins_the_project_is_a_lasting_file(toolbox, saved):
    toolbox("importpoints", INPUT=(file := saved(joined(table_rows()))), OUTPUT="memory:")
    context, project = QgsProcessingContext(), QgsProject()
    context.setProject(project)
    output = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
    path = toolbox("importpoints", context, INPUT=file, OUTPUT=output)["OUTPUT"]
    assert Path(QgsApplication.qgisSettingsDirPath()) in Path(path).parents
    assert list(context.layersToLoadOnCompletion()) == [path]
    assert positions(QgsVectorLayer(path)) == POINTS


def test_inputs_are_never_written_over(toolbox, saved):
    file = saved(text := joined(table_rows()))
    with pytest.raises(QgsProcessingException, match="is an input"):
        toolbox("importpoints", INPUT=file, OUTPUT=file)
    layer = QgsVectorLayer(f"{Path(file).as_uri()}?xField=east&yField=north", "a", "delimitedtext")
    with pytest.raises(QgsProcessingException, match="is an input"):
        toolbox("exportpoints", INPUT=layer, OUTPUT=file)
    assert Path(file).read_bytes() == text.encode()


def test_cass_comes_back_byte_for_byte(toolbox, saved, tmp_path):
    text = "K01,,38512345.678,3378901.234,45.120\r\n007,界桩,38512400.100,3378950.200,\r\n"
    given = {"INPUT": saved(text, "in.dat", "gbk"), "ENCODING": "GBK", "OUTPUT": "memory:"}
    layer = toolbox("importpoints", **given, CRS="EPSG:4547", MATCH_ZONE_PREFIX=True)["OUTPUT"]
    chosen = {"FORM": "cass", "ZONE_PREFIX": "add", "ZONE": 38, "DECIMALS": 3, "ENCODING": "GBK"}
    result = toolbox("exportpoints", INPUT=layer, OUTPUT=str(tmp_path / "out.dat"), **chosen)
    assert Path(result["OUTPUT"]).read_bytes() == text.encode("gbk") and result["POINTS"] == 2


def test_fields_and_geometries_of_other_layers(toolbox, tmp_path):
    given = {"FORM": "penzd", "DECIMALS": 1, "OUTPUT": str(path := tmp_path / "a.txt")}
    shapes = ["MultiPoint((1 2))", None, "MultiPoint((3 4))"]
    layer = layer_of("MultiPoint", shapes, no=[7.0, 8.0, 9.5], h=["1,5", "2", None])
    assert (
        toolbox("exportpoints", INPUT=layer, NAME_FIELD="no", HEIGHT_FIELD="h", **given)["POINTS"]
        == 2
    )
    assert path.read_bytes() == b"7,1.0,2.0,1.5,\r\n9.5,3.0,4.0,,\r\n"
    with pytest.raises(QgsProcessingException, match="not one point each: 1"):
        toolbox("exportpoints", INPUT=layer_of("MultiPoint", ["MultiPoint((1 2),(3 4))"]), **given)
    with pytest.raises(QgsProcessingException, match="height of P1"):
        toolbox("exportpoints", INPUT=point_layer([[1, 2]], h=["low"]), HEIGHT_FIELD="h", **given)
