"""Collocation and the fast kernel sum beside their peers."""

import warnings

import numpy as np
from measuring import Comparison, timed, timed_in_turn
from real_points import Draw, about, finland, finnish_model
from surveys import check_mask, read_pairs

from datumfit.core import CommonPoints, fit
from datumfit.core.storage import from_data, to_data

MILLION = 1_000_000


def from_cold(model, positions):
    """Work that transforms them, each time with a copy of the model that has prepared nothing."""
    copies = [from_data(to_data(model)) for _ in range(5)]
    return lambda: copies.pop().transform(positions)


def finnish_positions():
    return about(finnish_model().points.source, MILLION, 10_000)


def gdal_spline_seconds(points, positions):
    """Its evaluation alone: neither solving the spline nor the binding's time over the points."""
    from osgeo import gdal

    def work(*method):
        transformer = gdal.Transformer(dataset, None, list(method))
        return lambda: sum(len(transformer.TransformPoints(0, each)) for each in batches)

    dataset = gdal.GetDriverByName("MEM").Create("", 1, 1)
    dataset.SetGCPs([gdal.GCP(*to, 0, *at) for at, to in zip(points.source, points.target)], "")
    batches = [batch.tolist() for batch in np.array_split(positions, 100)]
    works = work("METHOD=GCP_TPS"), work("METHOD=GCP_POLYNOMIAL", "MAX_GCP_ORDER=1")
    spline, binding = timed_in_turn(*works, rounds=2)
    return spline - binding


def evaluation():
    model, positions = finnish_model(), finnish_positions()
    times = timed(from_cold(model, positions))[0], gdal_spline_seconds(model.points, positions)
    yield Comparison("1,000,000 points, model of 684", "GDAL's thin-plate spline", *times, 20)


def norwegian_model_of_17000_points():
    """Its points are put on a grid, as Finland's are, so that neither model runs PROJ."""
    from pyproj import Proj

    _, source, target = read_pairs("norway.csv")
    kept, utm = ~check_mask(len(source), 17_000), Proj(proj="utm", zone=33, ellps="GRS80")
    source, target = (np.column_stack(utm(*side[kept].T)) for side in (source, target))
    large = fit(CommonPoints.horizontal(source, target), "collocation").model
    times = timed_in_turn(
        from_cold(large, about(source, MILLION, 2000)),
        from_cold(finnish_model(), finnish_positions()),
    )
    yield Comparison("1,000,000 points, model of 17,000", "the model of 684", *times, at_most=3)


def cross_validation():
    """Ours is the whole fit. The peer has a Matérn kernel and noise, and also gives a model."""
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
    from sklearn.model_selection import KFold, cross_val_predict

    def theirs(retuned):
        kernel = ConstantKernel() * Matern(1.0, nu=1.5) + WhiteKernel(1e-2, (1e-8, 10))
        peer = GaussianProcessRegressor(kernel, normalize_y=True).fit(inputs, values)
        if not retuned:
            peer = GaussianProcessRegressor(peer.kernel_, optimizer=None, normalize_y=True)
        cross_val_predict(peer, inputs, values, cv=KFold(10, shuffle=True, random_state=0))

    points, draw = finland(500), Draw(500)
    inputs, values = draw.scaled(draw.samples.inputs), draw.samples.values
    ours, _ = timed(lambda: fit(points, "collocation"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a parameter is at its bound
        as_usual, tuned_once = timed(lambda: theirs(True))[0], timed(lambda: theirs(False))[0]
    work = "Collocation with cross-validated errors, 500 points"
    yield Comparison(work, "scikit-learn's Gaussian process, 10 folds", ours, as_usual, 5)
    yield Comparison(work, "the same, tuned only once", ours, tuned_once)


BENCHMARKS = (evaluation, norwegian_model_of_17000_points, cross_validation)
