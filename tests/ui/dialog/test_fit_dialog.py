"""The fit dialog, driven by its widgets."""

import numpy as np
import planted
import pytest
from point_layers import layer_of, point_layer, wait_until
from qgis.core import QgsCoordinateReferenceSystem, QgsProject, QgsSettings
from qgis.PyQt.QtWidgets import QWidget

from datumfit.core import CommonPoints, catalogue, fit, load_fit
from datumfit.ui import tasks
from datumfit.ui.dialog.fitting.fit import FitDialog
from datumfit.ui.dialog.fitting.values import set_value, set_values, value_of
from datumfit.ui.layers.crs import wkt_of
from datumfit.ui.sample import FOLDER, load_sample

POINTS = planted.distorted(20, ids=[f"P{n}" for n in range(1, 21)])


@pytest.fixture
def opened(qgis_iface):
    """`opened(*layers)` adds the layers, topmost first, and opens a dialog."""

    def open_dialog(*layers):
        for layer in layers:
            project.layerTreeRoot().addLayer(project.addMapLayer(layer, False))
        dialog = FitDialog(qgis_iface, parent)
        dialog.results = []
        dialog.fitted.connect(dialog.results.append)
        dialog.studied.connect(dialog.results.append)
        dialog.show()
        return dialog

    project, parent = QgsProject.instance(), QWidget()
    project.clear()
    QgsSettings().remove("DatumFit/fit_dialog")
    yield open_dialog
    for dialog in parent.findChildren(FitDialog):
        dialog.reject()
    tasks.abandon_all()
    project.clear()


def two_layers(**columns):
    return point_layer(POINTS.source, title="a", **columns), point_layer(POINTS.target, title="b")


def preview(dialog):
    wait_until(lambda: not dialog.preview.busy)
    return dialog.preview.text()


def fitted(dialog, method=None):
    set_value(dialog.method.box, method)
    dialog.fit_button.click()
    wait_until(lambda: not dialog.progress.busy)
    assert dialog.message.text() == "", dialog.preview.text()
    return dialog.results[-1]


def test_one_click_gives_the_numbers_of_the_core_and_the_toolbox(opened, toolbox):
    source, target = two_layers()
    dialog = opened(source, target)
    assert preview(dialog) == "20 common points."

    result = fitted(dialog)

    layers = {"SOURCE": source, "SOURCE_ID": "name", "TARGET": target, "TARGET_ID": "name"}
    by_toolbox = load_fit(toolbox("fithorizontal", **layers, MODEL="TEMPORARY_OUTPUT")["MODEL"])
    assert not dialog.isVisible()
    for other in (fit(POINTS), by_toolbox):
        assert result.expected_error == other.expected_error
        np.testing.assert_array_equal(result.parts[0].residuals, other.parts[0].residuals)


def test_the_sample_is_guessed_for_positions_and_for_heights(opened):
    load_sample(QgsProject.instance())
    dialog = opened()
    assert (preview(dialog), dialog.points.title()) == (
        "684 common points.",
        "YKJ (source) → TM35FIN (target)",
    )

    set_value(dialog.points.job_box, "height")
    result = fitted(dialog, "plane")

    assert dialog.points.title() == "Bench marks (n60 → n2000)"
    assert (result.points.ids[0], result.points.source_system.code) == ("BM001", "EPSG:2393")

    set_value(dialog.points.job_box, "horizontal")
    assert dialog.points.title() == "YKJ (source) → TM35FIN (target)"


def test_positions_are_guessed_afresh_in_a_dialog_that_opened_on_heights(opened):
    QgsSettings().setValue("DatumFit/fit_dialog", '{"points": {"job": "height"}}')
    load_sample(QgsProject.instance())
    dialog = opened()
    assert preview(dialog) == "476 common points."

    set_value(dialog.points.job_box, "horizontal")

    assert preview(dialog) == "684 common points."
    assert dialog.points.source.crs.crs().authid() == "EPSG:2393"


def test_an_imported_file_with_two_heights_serves_both_sides(opened):
    points = opened(*two_layers()).points
    set_value(points.job_box, "height")

    points.take_imported([load_sample(QgsProject.instance())["heights"]], as_target=False)

    assert points.title() == "Bench marks (n60 → n2000)"


def test_exchanging_with_an_empty_side_moves_the_layer_across(opened):
    points = opened(layer := two_layers()[0]).points

    points.exchange.click()

    assert (points.source.layer.currentLayer(), points.target.layer.currentLayer()) == (None, layer)


def test_editing_the_sample_leaves_the_bundled_files(opened):
    before = {path: path.read_bytes() for path in FOLDER.iterdir()}
    layers = load_sample(QgsProject.instance())

    for layer in layers.values():
        assert layer.dataProvider().deleteFeatures([1])

    assert {path: path.read_bytes() for path in FOLDER.iterdir()} == before
    assert load_sample(QgsProject.instance()) == layers


def test_unmatched_names_show_at_once_and_follow_the_selection(opened):
    source, target = two_layers()
    target.dataProvider().deleteFeatures([3])
    dialog = opened(source, target)
    assert preview(dialog) == "19 common points. Only in 'a', so left out (1): P3."
    assert dialog.preview.level == "warning"

    dialog.points.source.selected_only.setChecked(True)
    source.selectByIds([1, 2, 4, 5])

    assert preview(dialog).startswith("4 common points. Only in 'b', so left out (15): P6, P7")
    assert "P20" in dialog.notes.toPlainText()


@pytest.mark.parametrize(
    "target, cause",
    [
        (lambda: point_layer(POINTS.target[:2], name=["<b>A", "B"]), "has <b>A, B"),
        (lambda: point_layer(POINTS.target[:1]), "needs at least 2"),
        (
            lambda: layer_of("Polygon", ["Polygon((0 0,1 0,1 1,0 0))"], name=["P1"]),
            "holds polygons",
        ),
    ],
)
def test_a_refusal_names_its_cause_and_the_dialog_stays(opened, target, cause):
    dialog = opened(two_layers()[0], layer := target())
    dialog.points.target.layer.setLayer(layer)
    set_value(dialog.method.box, "helmert")

    dialog.fit_button.click()
    wait_until(lambda: not dialog.progress.busy)

    assert cause in dialog.message.text() + dialog.preview.text()
    assert dialog.message.level == "error"
    assert dialog.isVisible() and dialog.fit_button.isEnabled() and not dialog.results


def test_a_mirror_image_is_seen_before_the_fit_and_swapped(opened):
    dialog = opened(point_layer(POINTS.source), point_layer(POINTS.target[:, ::-1]))
    assert "mirror image" in preview(dialog)

    dialog.points.target.swap.setChecked(True)

    np.testing.assert_array_equal(fitted(dialog, "helmert").points.target, POINTS.target)


def test_one_layer_with_fields_and_then_exchanged(opened):
    x, y = POINTS.target.T.tolist()
    dialog = opened(point_layer(POINTS.source, "EPSG:32635", target_x=x, target_y=y))
    set_value(dialog.points.form, "one")
    forward = fitted(dialog, "helmert").points

    dialog.points.exchange.click()
    backward = fitted(dialog).points

    np.testing.assert_array_equal(forward.target, POINTS.target)
    np.testing.assert_array_equal(backward.source, POINTS.target)
    assert forward.source_system.code == backward.target_system.code == "EPSG:32635"
    assert forward.target_system.kind == backward.source_system.kind == "local"


def test_two_raw_files_are_imported_as_source_and_target(opened, tmp_path, monkeypatch):
    def import_next(importer):
        importer.file.setFilePath(str(files.pop(0)))
        wait_until(importer.run_button.isEnabled, 10)
        importer.folder.setFilePath(str(tmp_path))
        importer.run_button.click()
        wait_until(lambda: importer.layers, 10)
        return True

    files = [tmp_path / "site.csv", tmp_path / "grid.csv"]
    for file, xy in zip(files, (POINTS.source, POINTS.target)):
        rows = (f"{name};{y:.4f};{x:.4f}" for name, (x, y) in zip(POINTS.ids, xy))
        file.write_text("\n".join(["Point;North;East", *rows]).replace(".", ","))
    monkeypatch.setattr("datumfit.ui.dialog.import_points.ImportDialog.exec", import_next)
    dialog = opened()

    for _ in range(2):
        dialog.points.import_button.click()

    points = fitted(dialog, "helmert").points
    assert points.ids == POINTS.ids
    np.testing.assert_allclose(points.source, POINTS.source, rtol=0, atol=1e-4)
    np.testing.assert_allclose(points.target, POINTS.target, rtol=0, atol=1e-4)


def test_link_lines(opened):
    ends = np.hstack([POINTS.source, POINTS.target]).tolist()
    lines = ["LineString({} {}, {} {})".format(*row) for row in ends]
    dialog = opened(*two_layers(), layer_of("LineString", lines, name=POINTS.ids))

    set_value(dialog.points.form, "links")

    assert fitted(dialog, "affine").expected_error == fit(POINTS, "affine").expected_error


def test_the_spatial_job_finds_the_height_field(opened):
    points = planted.spatial(12)
    layers = (
        point_layer(points.source),
        point_layer(points.target[:, :2], H=points.target[:, 2].tolist()),
    )
    dialog = opened(*layers)

    set_value(dialog.points.job_box, "spatial")

    assert fitted(dialog, "polynomial").expected_error == fit(points, "polynomial").expected_error


def test_the_crs_follows_the_layer_and_can_be_taken_away(opened):
    source, target = two_layers()
    dialog = opened(source, target)

    for layer in (source, target):
        layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32635"))
    assert value_of(dialog.points.target.crs) == wkt_of(target.crs())
    set_value(dialog.points.source.crs, "")

    points = fitted(dialog, "helmert").points
    assert (points.source_system.kind, points.target_system.code) == ("local", "EPSG:32635")


def test_check_points_three_ways(opened):
    source, target = two_layers(test=[1, 1] + [0] * 18)
    dialog, checks = opened(source, target), []
    target.selectByIds([7])

    for way in ("field", "selection", "share"):
        set_values(dialog.points.roles.editors, {"check_from": way, "check_field": "test"})
        checks.append(fitted(dialog, "helmert").points.roles)

    assert checks[0] == POINTS.with_roles({"P1": "check", "P2": "check"}).roles
    assert checks[1] == POINTS.with_roles({"P7": "check"}).roles
    assert checks[2] == POINTS.with_check_share(0.2).roles


def test_every_method_starts_at_its_defaults_and_fits_a_small_screen(opened):
    dialog = opened(*two_layers())
    for job in catalogue.JOB_SPACES:
        set_value(dialog.points.job_box, job)
        reached = set()
        for method in catalogue.methods_for(job):
            set_value(dialog.method.box, method.id)
            reached |= dialog.method.form.editors.keys()

            assert (dialog.method.chosen, dialog.method.form.values()) == (method.id, {})
            assert dialog.minimumSizeHint().width() <= 1000
            assert dialog.minimumSizeHint().height() <= 650
        assert reached == catalogue.all_settings(job).keys()


def test_choices_come_back_with_the_project_and_only_harmless_ones_elsewhere(opened):
    dialog = opened(*two_layers())
    dialog.points.exchange.click()
    set_value(dialog.method.box, "grnn")
    settings = {"normalizer": "tanh", "spread": 900.0, "screen": False}
    set_values(dialog.method.form.editors, settings)
    first = fitted(dialog)

    again = fitted(opened())
    QgsProject.instance().clear()
    elsewhere = fitted(opened(*two_layers()))

    swapped = CommonPoints.horizontal(POINTS.target, POINTS.source)
    assert first.expected_error == fit(swapped, "grnn", **settings).expected_error
    assert again.expected_error == first.expected_error
    assert elsewhere.expected_error == fit(POINTS, "grnn", normalizer="tanh").expected_error


def test_a_layers_corrected_crs_is_not_overruled_by_the_last_run(opened):
    source, target = two_layers()
    fitted(opened(source, target), "helmert")

    target.setCrs(QgsCoordinateReferenceSystem("EPSG:32635"))

    assert fitted(opened()).points.target_system.code == "EPSG:32635"


def test_a_study_runs_with_its_papers_settings(opened):
    dialog = opened(*two_layers())
    for study in ("cnn", "differences", "normalizers"):
        set_value(dialog.study.box, study)
        assert dialog.study.form.values() == {}

    dialog.study.run_button.click()
    wait_until(lambda: not dialog.progress.busy)

    assert "Tanh" in dialog.results[0].tables[0].as_text()


def test_cancel(opened):
    dialog = opened(*two_layers())
    set_value(dialog.method.box, "cnn")
    dialog.fit_button.click()

    dialog.progress.cancel_button.click()
    wait_until(lambda: not dialog.progress.busy)

    assert (dialog.message.text(), dialog.results) == ("Cancelled.", [])
    assert dialog.fit_button.isEnabled()


def test_layers_removed_during_a_run_change_nothing(opened):
    dialog = opened(*two_layers(), point_layer(POINTS.source, title="other"))
    set_value(dialog.method.box, "helmert")
    dialog.fit_button.click()

    for name in "ab":
        QgsProject.instance().removeMapLayer(QgsProject.instance().mapLayersByName(name)[0])
    wait_until(lambda: not dialog.progress.busy)

    assert dialog.results[0].expected_error == fit(POINTS, "helmert").expected_error
    assert dialog.points.source.layer.currentLayer() is None


def test_every_editor_has_a_tooltip(opened):
    dialog = opened()
    parts = dialog.points.source, dialog.points.target, dialog.points.roles, dialog.method.form

    bare = {name for part in parts for name, editor in part.editors.items() if not editor.toolTip()}
    assert bare <= {"crs"}  # QGIS's own widget describes the CRS there
    assert "choose a layer" in preview(dialog)
