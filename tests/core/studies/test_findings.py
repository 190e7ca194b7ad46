"""Each study's own tables and figure, against the paper's finding or an independent fit."""

import numpy as np
import planted
import pytest
from study_points import central_colorado, southern_finland
from surveys import check_mask, read_pairs

from datumfit.core import CommonPoints, fit
from datumfit.core.networks.entries import NORMALIZERS, TRAINERS
from datumfit.core.numerics import lengths, rms
from datumfit.core.studies.normalizers import STRETCHING
from datumfit.core.studies.run import run_study


def cells(table, label):
    index = [column.label for column in table.columns].index(label)
    return {row[0]: row[index] for row in table.rows}


def test_three_normalizers_stretch_the_kernel_in_southern_finland():
    points = southern_finland(94)
    results = [run_study("normalizers", points, seed=seed) for seed in range(20)]
    assert results[0].notes[0].startswith("Fit points: 74. Check points: 20")
    errors = [cells(result.tables[0], "Check RMSE") for result in results]
    for name in NORMALIZERS.keys() - {"isotropic"}:
        mean = np.mean([each[NORMALIZERS[name]] for each in errors])
        assert 14 < mean < 19 if name in STRETCHING else 4.2 < mean < 5.2
    assert all("which holds here" in result.finding for result in results)


def test_no_normalizer_stretches_where_east_and_north_are_alike_in_size():
    points = planted.distorted(94)
    alike = CommonPoints.horizontal(points.source + [3.5e6, 0], points.target + [3.5e6, 0])
    errors = list(cells(run_study("normalizers", alike).tables[0], "Check RMSE").values())[:8]
    assert max(errors) < 1.1 * min(errors)


def test_the_normalizers_statistics_follow_their_definitions():
    check = check_mask(60, 45)
    points = planted.distorted(60, check=check)
    table = run_study("normalizers", points).tables[2]
    model = fit(points, "grnn", trend="translation", normalizer="tanh", screen=False).model
    trend, network, source = model.parts[0].trend, model.parts[0].correction, points.source[check]
    known = points.target[check] - source
    misses = known - trend.shift(source) - network.predict(source)
    squares = np.square(misses).mean(axis=0)
    expected = [*np.sqrt(squares), np.sqrt(squares.sum()), *np.abs(misses).mean(axis=0)]
    expected += [*misses.mean(axis=0), *(1 - squares / known.var(axis=0))]
    assert next(row[1:] for row in table.rows if row[0] == "Tanh") == pytest.approx(expected)


def test_four_and_seven_parameters_are_those_of_a_plain_fit():
    ids, source, target = read_pairs("czech_stations.csv", "xyz")
    check = check_mask(28, 13)
    points = CommonPoints.spatial(source, target, 4937, 5514, ids=ids, check=check)
    result = run_study("differences", points, epochs=50, restarts=2)
    errors = cells(result.tables[0], "Check RMSE")
    for label, method in (("Four parameters", "helmert"), ("Seven parameters", "bursa_wolf")):
        moved = fit(points, method, screen=False).model.transform(source)
        assert errors[label] == pytest.approx(rms(lengths((moved - target)[check, :2])), rel=1e-3)
    assert "The network has 12 weights for 26 observations." in result.notes
    assert len(result.charts[0].series["BP"][0]) == 15


def test_seven_parameters_are_left_out_with_no_crs():
    result = run_study("differences", planted.distorted(20), epochs=10, restarts=1)
    assert list(cells(result.tables[0], "Check RMSE")) == ["BP", "Four parameters"]
    assert any("need the CRS" in note for note in result.notes)


def test_every_trainer_has_the_same_start_and_its_errors_add_up():
    result = run_study("trainers", central_colorado(19), epochs=30, restarts=1)
    summary, by_point = result.tables
    assert result.notes[0].startswith("Fit points: 12. Check points: 7")
    assert list(cells(summary, "Epochs")) == [*TRAINERS.values(), "Quadratic surface"]
    for label, error in cells(summary, "Check RMSE").items():
        assert rms(np.array(list(cells(by_point, label).values()))) == pytest.approx(error)
    curves = {label: errors for label, (_, errors) in result.charts[1].series.items()}
    assert len({errors[0] for errors in curves.values()}) == 1
    assert curves["Levenberg-Marquardt"][-1] < curves["Gradient descent"][-1] / 2


def test_the_heat_map_marks_the_pair_that_is_used():
    result = run_study("rbf_search", planted.heights(64), spread_step=1000)
    (chart,) = result.charts
    assert chart.x == pytest.approx(1000 * np.arange(1, len(chart.x) + 1))
    assert list(chart.y) == list(range(2, 11))
    row, column = np.unravel_index(chart.values.argmin(), chart.values.shape)
    assert chart.marked == (chart.x[column], chart.y[row])
    assert f"{chart.x[column]:,.0f} m and a neuron count of {chart.y[row]}" in result.finding


def test_the_cnn_study_counts_the_points_within_the_tolerance():
    points = planted.distorted(24, check=check_mask(24, 10))
    result = run_study("cnn", points, epochs=4, tolerance=0.15)
    moved = fit(points, "helmert", screen=False).model.transform(points.source)
    within = lengths(moved - points.target)[check_mask(24, 10)] <= 0.15
    shares = cells(result.tables[0], "Check points within 0.15 m")
    assert 0 < shares["Helmert"] == pytest.approx(100 * within.mean())
    assert shares["CNN on whole coordinates"] == 0
    assert [len(errors) for _, errors in result.charts[0].series.values()] == [4, 4]
