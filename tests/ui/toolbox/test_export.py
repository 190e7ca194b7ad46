from pathlib import Path

import export_models as models
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsPointXY,
    QgsProcessingException,
)


def saved(folder, *case):
    models.model(*case).save(folder / "model.json")
    return str(folder / "model.json")


@pytest.mark.parametrize(
    ("name", "format", "suffix"),
    [("geographic", "proj", ".proj"), ("utm", "ntv2", ".gsb"), ("heights", "gtx", ".gtx")],
)
def test_it_gives_a_file_a_pipeline_and_its_accuracy(toolbox, tmp_path, name, format, suffix):
    model = saved(tmp_path, name, "spline")
    outputs = toolbox("export", MODEL=model, FORMAT=format, OUTPUT="TEMPORARY_OUTPUT")
    assert Path(outputs["OUTPUT"]).is_file() and Path(outputs["OUTPUT"]).suffix == suffix
    assert models.misses(models.model(name, "spline"), outputs["PIPELINE"]).max() < 0.01
    assert 0 < outputs["RMS"] < 0.001 and outputs["RMS"] < outputs["WORST"] < 0.01


def test_the_tolerance_counts(toolbox, tmp_path):
    model, path = saved(tmp_path, "utm", "spline"), str(tmp_path / "tin.json")
    outputs = toolbox("export", MODEL=model, FORMAT="tinshift", TOLERANCE=0.02, OUTPUT=path)
    assert outputs["OUTPUT"] == path and 0.001 < outputs["RMS"] < 0.02


@pytest.mark.parametrize(
    ("format", "reason"), [("ntv2", "proj, wkt, tinshift"), ("dxf", "FORMAT|dxf")]
)
def test_an_unfit_format_is_refused(toolbox, tmp_path, format, reason):
    with pytest.raises(QgsProcessingException, match=reason):
        toolbox(
            "export",
            MODEL=saved(tmp_path, "site", "helmert"),
            FORMAT=format,
            OUTPUT=str(tmp_path / "a.gsb"),
        )


def test_qgis_does_not_serve_an_old_grid_after_a_new_export(toolbox, tmp_path):
    pair = QgsCoordinateReferenceSystem("EPSG:23036"), QgsCoordinateReferenceSystem("EPSG:32636")
    for method in ("helmert", "spline"):
        path, model = str(tmp_path / "grid.gsb"), models.model("utm", method)
        outputs = toolbox(
            "export", MODEL=saved(tmp_path, "utm", method), FORMAT="ntv2", OUTPUT=path
        )
        context = QgsCoordinateTransformContext()
        context.addCoordinateOperation(*pair, outputs["PIPELINE"], False)
        moved = QgsCoordinateTransform(*pair, context).transform(
            QgsPointXY(*model.points.source[0])
        )
        assert list(moved) == pytest.approx(model.transform(model.points.source[0]), abs=0.005)
