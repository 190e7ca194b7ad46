"""The loop: fit, look, doubt a point, fit again."""

import threading

import numpy as np
import planted
import pytest
from qgis.core import QgsApplication, QgsProject, QgsSettings
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QApplication, QLabel

from datumfit.core import CommonPoints, fit
from datumfit.core.catalogue import METHODS
from datumfit.core.studies.run import run_study
from datumfit.core.verdict import length_text
from datumfit.ui import charts
from datumfit.ui.dock import revision


@pytest.fixture
def slow_first_refit(monkeypatch):
    """The next refit ignores any cancel, and ends only once this is set."""
    go, started, refit = threading.Event(), threading.Event(), revision.refit

    def held_up(model, points, progress):
        if started.is_set():
            return refit(model, points, progress)
        started.set()
        go.wait(60)
        return refit(model, points)

    monkeypatch.setattr(revision, "refit", held_up)
    go.started = started.is_set
    yield go
    go.set()


def test_it_leads_with_the_answer(desk, ranked):
    desk.show(ranked)
    answer = desk.page.answer
    error, method = answer.headline.text(), answer.method.text()
    assert length_text(ranked.expected_error) in error
    assert "Helmert" in method and ranked.parts[0].reason in method
    assert answer.counts.text() == "11 of 12 points fitted"
    assert "P7" in answer.warnings.text() and "No partner: <b>X1" in answer.warnings.text()
    for label in answer.findChildren(QLabel):
        assert "<" not in label.text() or label.textFormat() == Qt.TextFormat.PlainText
    assert desk.active_layer is desk.dock.map.residuals


def test_the_tolerance_gives_a_verdict_and_is_remembered(desk, site):
    desk.show(site)
    answer = desk.page.answer
    assert answer.verdict.isHidden()
    answer.tolerance_box.setValue(2)
    assert answer.verdict.text().startswith("Fail") and answer.verdict.level == "error"
    answer.tolerance_box.setValue(60)
    assert answer.verdict.text().startswith("Pass")
    desk.unload()
    QgsProject.instance().clear()
    desk.add_dock()
    desk.show(site)
    assert desk.page.answer.tolerance == 0.06


def test_a_project_keeps_its_own_tolerance(desk, site, tmp_path):
    desk.show(site).page.answer.tolerance_box.setValue(25)
    QgsSettings().remove("DatumFit/dock")
    desk.reopen(tmp_path / "job.qgz")
    assert desk.page.answer.tolerance == 0.025


def test_picking_a_method_switches_tables_and_map(desk, ranked):
    dock, page = desk.show(ranked), desk.page
    layers = set(QgsProject.instance().mapLayers())
    desk.click(page.ranking, "Translation")
    desk.wait()
    alone = fit(ranked.points, "translation").parts[0]
    assert dock.fit.method == "translation"
    assert desk.column(page.points, "dE") == [f"{each:.4f}" for each in alone.residuals[:, 0]]
    assert desk.on_map("dE")["P1"] == pytest.approx(alone.residuals[0, 0], abs=1e-4)
    assert "Scale difference" not in desk.column(page.details, "Parameter")
    assert set(QgsProject.instance().mapLayers()) == layers
    page.ranking.auto_action.trigger()
    desk.wait()
    assert dock.fit is ranked


def test_a_pick_and_the_ranking_survive_a_refit_and_a_reopening(desk, ranked, tmp_path):
    dock = desk.show(ranked)
    desk.click(desk.page.ranking, "Affine")
    desk.wait()
    desk.reopen(tmp_path / "job.qgz")
    desk.set_role(["P1"], "check")
    desk.wait()
    assert dock.fit.method == "affine" and len(dock.fit.parts[0].ranking) > 8
    assert desk.column(desk.page.ranking, "Check RMSE")[0]
    alone = fit(ranked.points.with_roles({"P1": "check"}), "affine")
    assert np.array_equal(dock.fit.parts[0].residuals, alone.parts[0].residuals)


def test_a_method_that_was_left_out_says_why(desk, ranked):
    desk.show(ranked)
    desk.click(desk.page.ranking, METHODS["cnn"].label)
    assert not desk.dock.busy and "on request" in desk.page.ranking.note.text()


@pytest.mark.parametrize("method", ["affine", "bursa_wolf"])
def test_a_method_fitted_alone_can_be_compared(desk, method):
    points = planted.spatial(5, source_crs=23035, target_crs=32635)
    alone = fit(points, method)
    dock = desk.show(alone)
    desk.page.ranking.compare_action.trigger()
    desk.wait()
    assert len(dock.fit.parts[0].ranking) > 3
    assert np.array_equal(*(each.model.transform(points.source) for each in (dock.fit, alone)))


def test_a_blunder_is_listed_and_can_be_put_back(desk, site):
    dock, blunders = desk.show(site), desk.page.blunders
    assert float(desk.column(blunders, "Size")[0]) == pytest.approx(0.5, abs=0.04)
    assert float(desk.column(blunders, "Test value")[0]) > 20
    desk.click(blunders, "P7")
    blunders.role_actions["held"].trigger()
    desk.wait()
    assert (dock.fit.blunders, dock.fit.suspects) == ([], ["P7"])
    assert desk.on_map("role")["P7"] == "held" and desk.column(blunders, "Action") == ["kept"]


def test_baselines_show_redundancy_that_sums_to_the_degrees_of_freedom(desk, site):
    desk.show(site)
    shown = [float(text) for text in desk.column(desk.page.points, "Redundancy") if text]
    assert 2 * sum(shown) == pytest.approx(2 * 11 - 4, abs=0.1)
    assert any(desk.column(desk.page.points, "Standardised"))


def test_seven_parameters_show_both_conventions(desk):
    desk.show(fit(planted.spatial(8), "bursa_wolf"))
    page = desk.page.details
    values = dict(zip(desk.column(page, "Parameter"), desk.column(page, "Value")))
    turns = [float(values[f"Rotation Z, {c}"]) for c in ("position vector", "coordinate frame")]
    assert turns[0] * turns[1] < 0 and desk.column(page, "Deviation")[0]
    desk.set_role(["1"], "off")
    desk.wait()
    assert desk.dock.fit.points.roles[0] == desk.dock.fit.points.height_roles[0] == "off"


def test_rows_and_map_select_each_other_however_sorted(desk, site):
    dock, points = desk.show(site), desk.page.points
    points.view.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    desk.click(points, "P2")
    desk.click(points, "P11", modifier=Qt.KeyboardModifier.ControlModifier)
    layer = dock.map.residuals
    assert {each["name"] for each in layer.selectedFeatures()} == {"P2", "P11"}
    layer.selectByExpression("name IN ('P3', 'P7')")
    assert points.selected_names() == ["P7", "P3"]
    assert desk.page.blunders.selected_names() == ["P7"]
    points.role_actions["check"].trigger()
    desk.wait()
    assert points.selected_names() == ["P7", "P3"]
    assert {each["name"] for each in layer.selectedFeatures()} == {"P3", "P7"}


def test_a_double_click_zooms_to_the_point(desk, site):
    desk.show(site)
    desk.click(desk.page.points, "P4", double=True)
    centre = desk.canvas.center()
    assert (centre.x(), centre.y()) == pytest.approx(site.points.target[3], abs=200)
    assert 100 < desk.canvas.extent().height() < 8000


def test_position_and_height_have_their_own_roles(desk, composed):
    dock = desk.show(composed)
    lines = desk.page.answer.headline.text().splitlines()
    assert [line.split(".")[0] for line in lines] == ["Positions", "Heights"]
    desk.page.spaces.setCurrentIndex(1)
    desk.set_role(["2", "3"], "off")
    desk.wait()
    assert dock.fit.points.height_roles[1:3] == ("off", "off")
    assert np.array_equal(dock.fit.parts[0].residuals, composed.parts[0].residuals)
    assert len(desk.column(desk.page.points, "dH")) == 14
    desk.page.points.both.setChecked(True)
    desk.set_role(["5"], "check")
    desk.wait()
    assert dock.fit.points.roles[4] == dock.fit.points.height_roles[4] == "check"


def test_a_pick_for_the_heights_leaves_the_positions_to_auto(desk):
    dock = desk.show(fit(planted.spatial(5, target_crs=32635)))
    desk.page.spaces.setCurrentIndex(1)
    other = "plane" if dock.fit.parts[1].method == "constant" else "constant"
    desk.click(desk.page.ranking, METHODS[other].label)
    desk.set_role(["1"], "held")
    desk.wait()
    position, height = dock.fit.parts
    assert position.reason and (height.method, height.roles[0]) == (other, "held")
    assert len(height.ranking) > 1


def test_a_height_fit_has_one_part_and_bars_to_exaggerate(desk):
    dock = desk.show(fit(planted.heights(9), "plane"))
    assert desk.page.spaces.isHidden() and not desk.page.points.exaggeration.isHidden()
    desk.page.points.exaggeration.setValue(4321)
    assert dock.map.layers.exaggeration == 4321
    desk.set_role(["1"], "check")
    desk.wait()
    assert dock.fit.parts[0].check_error.count == 1


def test_the_ranking_fits_the_panel_and_the_map_shows_the_network(desk, ranked):
    dock, view = desk.show(ranked), desk.page.ranking.view
    desk.page.tabs.setCurrentWidget(desk.page.ranking)
    desk.wait(lambda: view.horizontalScrollBar().maximum() == 0)
    assert view.columnWidth(0) > view.fontMetrics().horizontalAdvance("Least-squares collocation")
    assert desk.canvas.extent().contains(dock.map.residuals.extent())


def test_the_map_shows_one_fit_at_a_time(desk, site):
    def drawn():
        return set(QgsProject.instance().layerTreeRoot().checkedLayers())

    dock, first = desk.show(site, "A"), drawn()
    desk.show(site, "B")
    assert len(drawn()) == 3 and not drawn() & first
    dock.choice.activated.emit(dock.choice.findData("A"))
    assert drawn() == first


def test_the_exaggeration_reaches_the_map_and_outlasts_a_refit(desk, site):
    dock, box = desk.show(site), desk.page.points.exaggeration
    assert box.value() == dock.map.layers.exaggeration
    box.setValue(1234)
    desk.set_role(["P1"], "off")
    desk.wait()
    assert box.value() == dock.map.layers.exaggeration == 1234


def test_a_slow_earlier_refit_never_replaces_a_later_one(desk, site, slow_first_refit):
    dock = desk.show(site)
    desk.set_role(["P1"], "off")
    desk.wait(slow_first_refit.started)
    assert desk.column(desk.page.points, "Role")[0] == "→ off"
    assert not dock.outputs.transform_button.isEnabled() and not desk.page.answer.isEnabled()
    desk.set_role(["P2"], "check")
    desk.set_role(["P3"], "held")
    QTimer.singleShot(300, slow_first_refit.set)
    desk.wait()
    assert dock.fit.points.roles[:4] == ("off", "check", "held", "fit")
    assert desk.column(desk.page.points, "Role")[:3] == ["off", "check", "held"]
    assert desk.on_map("role")["P3"] == "held" and dock.outputs.transform_button.isEnabled()


def test_a_change_that_cannot_be_fitted_is_undone(desk, site):
    dock = desk.show(site)
    desk.set_role(site.points.ids, "off")
    desk.wait()
    assert dock.fit is site and "No point is left" in dock.message.text()
    desk.set_role(["P1"], "check")
    desk.wait()
    assert dock.fit.points.roles[:2] == ("check", "fit") and dock.message.isHidden()


def test_cancel_keeps_the_fit(desk, ranked):
    dock = desk.show(ranked)
    desk.set_role(["P1"], "off")
    dock.progress.cancel_button.click()
    desk.wait()
    assert dock.fit is ranked and desk.column(desk.page.points, "Role")[0] == "fit"


@pytest.mark.parametrize("upset", ["layers", "project", "plugin"])
def test_an_upset_during_a_refit_is_harmless(desk, site, slow_first_refit, upset, monkeypatch):
    raised, project = [], QgsProject.instance()
    monkeypatch.setattr("sys.excepthook", lambda *error: raised.append(error))
    dock = desk.show(site)
    desk.set_role(["P1"], "off")
    desk.wait(slow_first_refit.started)
    threading.Timer(0.05, slow_first_refit.set).start()
    {"layers": project.removeAllMapLayers, "project": project.clear, "plugin": desk.unload}[upset]()
    if upset == "layers":
        desk.click(desk.page.points, "P2")
    desk.wait(lambda: not QgsApplication.taskManager().count())
    assert not raised
    if upset == "layers":
        assert desk.on_map("role")["P1"] == "off"
    elif upset == "project":
        assert dock.fit is None and not project.mapLayers() and not project.isDirty()


def add_point(desk, name, source, target):
    """The dialog's message, where it stays open."""
    said = []

    def fill():
        dialog = QApplication.activeModalWidget()
        dialog.name.setText(name)
        for edit, value in zip(dialog.source + dialog.target, [*source, *target]):
            edit.setText(str(value))
        dialog.accept()
        said.append(dialog.message.text())
        if dialog.isVisible():
            dialog.reject()

    QTimer.singleShot(0, fill)
    desk.page.points.add_action.trigger()
    desk.wait()
    return said[0]


def test_a_model_file_takes_another_point(desk, site, tmp_path, answer_with):
    site.model.save(answer_with(tmp_path / "north.json"))
    desk.dock.open_action.trigger()
    desk.wait()
    source = planted.ORIGIN[None] + 100
    target = planted.helmert(source)[0]
    assert "already" in add_point(desk, "P1", source[0], target)
    assert "not a number" in add_point(desk, "N", ["500,100", 1], target)
    assert "empty" in add_point(desk, "N", source[0], [1, ""])
    assert add_point(desk, "N", source[0], target) == ""
    assert desk.dock.name == "north" and desk.dock.fit.parts[0].fit_error.count == 12
    assert desk.on_map("length")["N"] < 0.02


def test_a_height_model_takes_another_point(desk):
    dock = desk.show(fit(planted.heights(9), "plane"))
    assert add_point(desk, "BM", [*planted.ORIGIN, 130], [100]) == ""
    assert dock.fit.points.target[-1].tolist() == [*planted.ORIGIN, 100]


def test_a_file_that_is_no_model_leaves_the_fit(desk, site, tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    dock = desk.show(site)
    dock.open_model(tmp_path / "notes.json")
    desk.wait()
    assert "notes.json is not a DatumFit model" in dock.message.text() and dock.fit is site


def test_two_points_show_without_a_verdict_of_pass(desk):
    desk.show(fit(CommonPoints.horizontal(*planted.noisy_helmert(2, 0))))
    desk.page.answer.tolerance_box.setValue(100)
    assert "no redundancy" in desk.page.answer.headline.text()
    assert desk.page.answer.verdict.level == "error"


def test_charts_are_drawn_when_looked_at(desk, ranked):
    pytest.importorskip("matplotlib")
    page = desk.show(ranked).page.charts
    desk.page.tabs.setCurrentWidget(page)
    desk.wait(lambda: not page.busy)
    assert page.choice.count() == 3 and page.picture.pixmap().size() == page.picture.size()


def test_without_matplotlib_only_the_charts_are_absent(desk, site, monkeypatch):
    monkeypatch.setattr(charts, "can_draw", lambda: False)
    page = desk.show(site).page.charts
    desk.page.tabs.setCurrentWidget(page)
    desk.wait(lambda: not page.busy)
    assert "matplotlib" in page.picture.text() and len(desk.column(desk.page.points, "dN")) == 12


def test_a_study_shows_beside_the_fit(desk, site):
    dock, study = desk.show(site), run_study("normalizers", planted.distorted(20))
    dock.show_study(study)
    assert dock.study.isVisible() and study.finding in dock.study.finding.toPlainText()
    assert dock.study.tables.view.model().table is study.tables[0]
    assert dock.study.charts.choice.count() == len(study.charts)
    dock.choice.activated.emit(0)
    assert desk.page.isVisible() and dock.fit is site


def test_it_fits_a_small_screen(desk, composed):
    desk.dock.setStyleSheet("font-size: 13px")
    dock = desk.show(composed, "A very long name " * 20)
    assert dock.minimumSizeHint().width() <= 440 and dock.minimumSizeHint().height() <= 520
