"""The networks at their defaults, on real points that they have not seen."""

import numpy as np
import pytest
from surveys import check_mask, columns, data_file, read_pairs, read_rows

from datumfit.core import CommonPoints, fit


def finland(fit_points, seed):
    ids, source, target = read_pairs("finland.csv")
    check = check_mask(len(ids), fit_points, seed)
    return CommonPoints.horizontal(source, target, 2393, 3067, ids=ids, check=check)


def pooled_check_error(results):
    return np.sqrt(np.mean([result.parts[0].check_error.rmse ** 2 for result in results]))


@pytest.mark.parametrize("network", ["bp", "rbf"])
def test_finland_from_74_points(network):
    assert pooled_check_error(fit(finland(74, seed), network) for seed in range(2)) < 0.20


def test_finland_from_500_points_with_the_cnn():
    assert fit(finland(500, 0), "cnn").parts[0].check_error.rmse < 0.12


def test_colorado_over_egm2008_from_44_points():
    values = columns(read_rows("colorado_geoid.csv"), "x", "y", "source_height", "target_height")
    geoid = data_file("colorado_egm2008.tif")
    draws = (
        CommonPoints.height(values[:, :2], *values[:, 2:].T, 4269, check=check_mask(509, 44, seed))
        for seed in range(5)
    )
    assert pooled_check_error(fit(points, "grnn", geoid=geoid) for points in draws) < 0.08


@pytest.mark.parametrize("method", ["auto", "grnn", "rbf", "bp"])
def test_czech_stations_go_to_grid_and_normal_height_in_one_model(method):
    ids, source, target = read_pairs("czech_stations.csv", "xyz")
    check = check_mask(len(ids), 23)
    result = fit(CommonPoints.spatial(source, target, 4937, 5514, ids=ids, check=check), method)
    moved = result.model.transform(source)
    assert [part.space for part in result.parts] == ["position", "height"]
    assert np.sqrt(np.square(moved - target)[check].mean(axis=0)).max() < 0.5
    assert result.model.inverse(moved) == pytest.approx(source, abs=1e-8, rel=0)
