"""Whole fits, with screening and cross-validation, against the time and memory allowed."""

from measuring import Limit, seconds_and_megabytes, timed
from real_points import finland
from surveys import check_mask, data_file, read_pairs

from datumfit.core import CommonPoints, fit


def small_fits():
    few, many = finland(100), finland(500)
    yield Limit("`auto` with its ranking, 100 points", timed(lambda: fit(few))[0], "s", 3)
    seconds, result = timed(lambda: fit(many, "cnn"))
    error = result.parts[0].check_error.rmse
    yield Limit(f"`cnn` to a check RMSE of {error:.3f} m, 500 points", seconds, "s", 30)


def _fit_north_carolina():
    _, source, target = read_pairs("north_carolina.csv")
    check = check_mask(len(source), 14_000)
    return timed(lambda: fit(CommonPoints.horizontal(source, target, 4267, 4269, check=check)))[0]


def auto_on_14000_north_carolina_points():
    data_file("north_carolina.csv")
    seconds, megabytes = seconds_and_megabytes(_fit_north_carolina)
    yield Limit("`auto` with its ranking, 14,000 points", seconds, "s", 60)
    yield Limit("Its peak memory", megabytes, "MB", 1000)


BENCHMARKS = (small_fits, auto_on_14000_north_carolina_points)
