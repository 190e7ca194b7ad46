"""The 95% radius and the behaviour away from the points, against planted truths."""

import numpy as np
import pytest
from planted import ORIGIN, corridor, distorted, distortion, helmert, noisy_helmert, scattered

from datumfit.core import CommonPoints, fit

SURFACES = ["polynomial", "collocation", "spline", "tin", "grnn", "rbf", "bp"]


@pytest.mark.parametrize(
    "count, method, bend",
    [(4, "helmert", 0), (12, "helmert", 0), (80, "helmert", 1), (80, "collocation", 1)],
)
def test_the_radius_holds_95_percent_of_new_points(count, method, bend):
    inside = []
    for seed in range(max(400 // count, 10)):
        source, target = noisy_helmert(count + 200, seed)
        target += bend * distortion(source)
        model = fit(CommonPoints.horizontal(source[:count], target[:count]), method).model
        errors = np.hypot(*(model.transform(source[count:]) - target[count:]).T)
        inside.append(errors <= model.uncertainty(source[count:]))
    assert 0.92 < np.mean(inside) < 0.99  # on a very smooth field it errs on the safe side


@pytest.mark.parametrize("method", SURFACES)
def test_every_surface_fades_smoothly_to_the_helmert(method):
    points = distorted(40)
    model, trend = fit(points, method).model, fit(points, "helmert").model
    ray = ORIGIN + np.arange(0, 40_000, 5.0)[:, None] * [0.8, 0.6]
    extra = model.transform(ray) - trend.transform(ray)
    assert np.abs(extra[-1000:]).max() < 1e-8
    assert np.abs(np.diff(extra, axis=0)).max() < 0.005
    radii = model.uncertainty(ray[[0, 2000, 4000, 7999]])
    assert (np.diff(radii) > 0).all()


def test_the_control_area_follows_a_bend():
    along = np.linspace(0, 120_000, 40)
    xy = corridor(along, 0, curved=True)
    model = fit(CommonPoints.horizontal(xy, helmert(xy)), "helmert").model
    assert not model.distance_outside(corridor(along + 500, 300, curved=True)[:-1]).any()
    assert model.distance_outside([xy.mean(axis=0)])[0] > 8000


@pytest.mark.parametrize("curved", [False, True])
def test_heights_stay_right_beside_a_corridor(curved):
    def separation(xy):
        x, y = (xy - ORIGIN).T
        return 30 + 2e-5 * x - 1.5e-5 * y + 0.05 * np.sin(x / 9000 + 1) * np.cos(y / 12_000)

    errors, covered = {0: [], 300: []}, []
    for seed in range(12):
        random = np.random.RandomState(seed)
        xy = corridor(random.uniform(0, 60_000, 20), random.uniform(-15, 15, 20), curved)
        lower = 100 - separation(xy) + random.normal(0, 0.01, 20)
        model = fit(CommonPoints.height(xy, np.full(20, 100.0), lower)).model
        for aside, found in errors.items():
            at = corridor(np.linspace(0, 60_000, 100), aside * (-1) ** np.arange(100), curved)
            at = np.column_stack([at, np.full(100, 100.0)])
            found.append(np.abs(model.transform(at)[:, 2] - 100 + separation(at[:, :2])))
        covered.append(found[-1] <= model.uncertainty(at))
    assert np.mean(errors[300]) < 2 * np.mean(errors[0])
    assert np.mean(covered) > 0.95


def test_the_radius_follows_the_local_roughness():
    random = np.random.RandomState(0)
    source = scattered(400, random)
    sigma = np.where(source[:, :1] > ORIGIN[0], 0.05, 0.005)
    target = helmert(source) + sigma * random.normal(size=source.shape)
    model = fit(CommonPoints.horizontal(source, target), "helmert").model
    smooth, rough = model.uncertainty(ORIGIN + [[-3000, 0], [3000, 0]])
    assert rough > 2 * smooth
