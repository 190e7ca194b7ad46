"""Times collocation and the fast kernel sum beside their peers, on real points.

Each of BENCHMARKS returns rows of (work, peer, our seconds, peer seconds, goal), where the goal is
how many times faster we mean to be. Seconds are processor time. It needs scikit-learn and GDAL.
"""

import sys
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from networks import Draw, finland, timed  # noqa: E402
from surveys import check_mask, read_pairs  # noqa: E402

from datumfit.core import CommonPoints, fit  # noqa: E402
from datumfit.core.storage import from_data, to_data  # noqa: E402

MILLION = 1_000_000


def about(marks, count, spread):
    """Positions scattered about the marks, in no order."""
    random = np.random.RandomState(0)
    return marks[random.randint(len(marks), size=count)] + random.normal(0, spread, (count, 2))


def from_cold(model, positions):
    """Seconds to transform them with a copy of the model that has prepared nothing."""
    copies = [from_data(to_data(model)) for _ in range(3)]
    return timed(lambda: copies.pop().transform(positions), len(copies))[0]


@cache
def finnish_model():
    return fit(finland(684)).model


def gdal_spline_seconds(source, target, positions):
    """Its own work alone: the time that the binding takes over the points is taken off."""
    from osgeo import gdal

    def seconds(method):
        dataset = gdal.GetDriverByName("MEM").Create("", 1, 1)
        dataset.SetGCPs([gdal.GCP(*to, 0, *at) for at, to in zip(source, target)], "")
        started = time.process_time()
        transformer = gdal.Transformer(dataset, None, method)
        for batch in batches:
            transformer.TransformPoints(0, batch)
        return time.process_time() - started

    batches = [batch.tolist() for batch in np.array_split(positions, 100)]
    return seconds(["METHOD=GCP_TPS"]) - seconds(["METHOD=GCP_POLYNOMIAL", "MAX_GCP_ORDER=1"])


def evaluation():
    model = finnish_model()
    source, target = model.points.source[:, :2], model.points.target[:, :2]
    positions = about(source, MILLION, 10_000)
    ours, theirs = from_cold(model, positions), gdal_spline_seconds(source, target, positions)
    return [("1,000,000 points, model of 684", "GDAL's thin-plate spline", ours, theirs, 20)]


def national_evaluation():
    """Norway's points are put on a grid, as Finland's are, so that neither model runs PROJ."""
    from pyproj import Proj

    _, source, target = read_pairs("norway.csv")
    kept, utm = ~check_mask(len(source), 17_000), Proj(proj="utm", zone=33, ellps="GRS80")
    source, target = (np.column_stack(utm(*side[kept].T)) for side in (source, target))
    large, small = (
        fit(CommonPoints.horizontal(source, target), "collocation").model,
        finnish_model(),
    )
    ours = from_cold(large, about(source, MILLION, 2000))
    allowed = 3 * from_cold(small, about(small.points.source[:, :2], MILLION, 10_000))
    return [("1,000,000 points, model of 17,000", "3 × the model of 684", ours, allowed, 1)]


def cross_validation():
    """Ours is the whole fit. The peer tunes a Matérn and noise on all points and in each fold."""
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
    from sklearn.model_selection import KFold, cross_val_predict

    points, draw = finland(500), Draw(500)
    inputs, values = draw.scaled(draw.samples.inputs), draw.samples.values
    kernel = ConstantKernel() * Matern(1.0, nu=1.5) + WhiteKernel(1e-2, (1e-8, 10))
    peer = GaussianProcessRegressor(kernel, normalize_y=True)
    folds = KFold(10, shuffle=True, random_state=0)
    ours, _ = timed(lambda: fit(points, "collocation"), 3)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a parameter is at its bound
        theirs, _ = timed(
            lambda: cross_val_predict(peer.fit(inputs, values), inputs, values, cv=folds)
        )
    work = "Collocation with cross-validated errors, 500 points"
    return [(work, "scikit-learn's Gaussian process, 10 folds", ours, theirs, 5)]


def time_limits():
    """Whole fits, cross-validation included. The peer's place is taken by the time allowed."""
    _, source, target = read_pairs("north_carolina.csv")
    check = check_mask(len(source), 14_000)
    many, few = CommonPoints.horizontal(source, target, 4267, 4269, check=check), finland(100)
    small, _ = timed(lambda: fit(few, "collocation"), 3)
    large, _ = timed(lambda: fit(many, "collocation"))
    return [
        ("Collocation, 100 points", "a limit of 1 s", small, 1.0, 1),
        ("Collocation, 14,000 points", "a limit of 25 s", large, 25.0, 1),
    ]


BENCHMARKS = (evaluation, national_evaluation, cross_validation, time_limits)

if __name__ == "__main__":
    for benchmark in BENCHMARKS:
        for work, peer, ours, theirs, goal in benchmark():
            ratio = f"{theirs / ours:.1f} × (goal {goal} ×)"
            print(f"{work}: {ours:.4f} s; {peer}: {theirs:.3f} s; {ratio}", flush=True)
