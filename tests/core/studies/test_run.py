"""What every study promises, on any points."""

from dataclasses import replace

import numpy as np
import planted
import pytest
from surveys import check_mask

from datumfit.core import CommonPoints, DatumFitError
from datumfit.core.errors import CancelledError, InputError, SettingError
from datumfit.core.progress import Progress
from datumfit.core.studies.entries import STUDIES
from datumfit.core.studies.run import run_study

QUICK = {
    "differences": {"epochs": 20, "restarts": 2},
    "trainers": {"epochs": 5, "restarts": 1},
    "cnn": {"epochs": 2},
}


@pytest.fixture(params=STUDIES)
def study(request):
    return request.param


def quickly(study, points, **settings):
    return run_study(study, points, **{**QUICK.get(study, {}), **settings})


def survey(study, count, **more):
    return (planted.heights if STUDIES[study].job == "height" else planted.distorted)(count, **more)


def column(result, label):
    table = result.tables[0]
    index = [each.label for each in table.columns].index(label)
    return np.array([row[index] for row in table.rows])


def test_gives_tables_charts_and_rising_progress_on_spatial_points(study):
    points, shares = planted.spatial(12, source_crs=23033, target_crs=25833), []
    result = quickly(study, points, progress=Progress(shares.append))
    assert result.title == STUDIES[study].label
    assert "paper" in result.finding
    assert result.charts
    assert "drawn at random with seed 0" in result.notes[0]
    assert np.isfinite(column(result, "Check RMSE")).all()
    for table in result.tables:
        assert {len(row) for row in table.rows} == {len(table.columns)}
        assert len(table.as_csv().splitlines()) == len(table.rows) + 1
    assert np.diff(shares).min() > -1e-12
    assert shares[-1] == 1


def test_check_points_and_points_switched_off_touch_no_fit(study):
    roles = ["check"] * 3 + ["off"] + ["fit"] * 8
    points = survey(study, 12, roles=roles)
    target = points.target.copy()
    target[:4, -1] += 5
    first, second = (quickly(study, each) for each in (points, replace(points, target=target)))
    assert first.notes[0] == "Fit points: 8. Check points: 3, as marked."
    for label in ("Fit RMSE", "Cross-validated RMSE"):
        assert np.array_equal(column(first, label), column(second, label), equal_nan=True)
    assert (column(first, "Check RMSE") != column(second, "Check RMSE")).all()


def test_can_be_cancelled(study):
    shares = []
    with pytest.raises(CancelledError):
        progress = Progress(shares.append, lambda: bool(shares) and shares[-1] > 0.2)
        quickly(study, survey(study, 20), progress=progress)
    assert shares[-1] < 0.5


@pytest.mark.parametrize("count", [1, 2, 3])
def test_too_few_points_get_a_clear_error(study, count):
    with pytest.raises(DatumFitError, match="none can be spared|needs at least"):
        quickly(study, survey(study, count))


def test_points_of_the_wrong_job_are_refused(study):
    other = planted.distorted if STUDIES[study].job == "height" else planted.heights
    with pytest.raises(InputError, match="needs (heights|positions)"):
        run_study(study, other(20))


def test_unknown_names_are_refused():
    with pytest.raises(SettingError, match="Choose from normalizers"):
        run_study("kriging", planted.distorted(20))
    with pytest.raises(SettingError, match="no setting hidden"):
        run_study("normalizers", planted.distorted(20), hidden=3)


def test_a_blunder_is_named_and_kept():
    source, target = planted.noisy_helmert(40, 0)
    check = check_mask(40, 30)
    row = np.flatnonzero(~check)[0]
    target[row] += [3, 0]
    result = quickly("differences", CommonPoints.horizontal(source, target, check=check))
    assert any(note.startswith("Suspected") and f": {row + 1} (" in note for note in result.notes)
    assert column(result, "Fit RMSE")[1] > 0.4


def test_the_draw_follows_the_seed_and_not_the_order_of_the_points():
    points = planted.distorted(40)
    backwards = CommonPoints.horizontal(points.source[::-1], points.target[::-1])
    first, second, other = (
        column(run_study("normalizers", each, seed=seed), "Check RMSE")
        for each, seed in ((points, 1), (backwards, 1), (points, 2))
    )
    assert first == pytest.approx(second)
    assert first != pytest.approx(other)


def test_the_draw_keeps_twin_marks_together_and_held_points_in_the_fit():
    sites = planted.heights(15)
    xy = np.vstack([sites.source[:, :2], sites.source[:, :2] + 0.5])
    heights = (np.tile(side[:, 2], 2) for side in (sites.source, sites.target))
    points = CommonPoints.height(xy, *heights, roles=["held"] * 8 + ["fit"] * 22)
    drawn = {int(row[0]) for row in quickly("trainers", points).tables[1].rows}
    assert min(drawn) > 8
    assert drawn == {(name + 14) % 30 + 1 for name in drawn}
