"""Planted parameters, and the statistics against a general least-squares solver."""

import numpy as np
import pytest
from baseline_formulas import fitted, moved, values_of

from datumfit.core import proj
from datumfit.core.baselines.entries import METHODS

SHIFT = {"tx": 120.0, "ty": -85.0}
SHIFT_3D = {**SHIFT, "tz": 40.0}
TURN_3D = {"rx": 9000.0, "ry": -70_000.0, "rz": 480_000.0}


def terms(axes, degree):
    random = np.random.RandomState(degree)
    powers = [(i, j) for i in range(degree + 1) for j in range(degree + 1 - i)]
    return {f"{axis}{i}{j}": random.normal(0, 0.3) for axis in axes for i, j in powers}


def factors(axes):
    matrix = np.eye(axes) + np.random.RandomState(0).normal(0, 0.01, (axes, axes))
    return {f"s{i + 1}{j + 1}": value for (i, j), value in np.ndenumerate(matrix)}


# The method, the source's width and the planted parameters.
CASES = [
    ("translation", 2, SHIFT),
    ("translation", 3, SHIFT_3D),
    ("rigid", 2, {**SHIFT, "rotation": 400_000.0}),
    ("rigid", 3, {**SHIFT_3D, **TURN_3D}),
    ("helmert", 2, {**SHIFT, "rotation": -500_000.0, "scale": 35.0}),
    ("affine", 2, {**SHIFT, **factors(2)}),
    ("affine", 3, {**SHIFT_3D, **factors(3)}),
    ("polynomial", 2, terms("xy", 2)),
    ("bursa_wolf", 3, {**SHIFT_3D, **TURN_3D, "scale": -12.0}),
    ("molodensky_badekas", 3, {**SHIFT_3D, **TURN_3D, "scale": -12.0}),
    ("constant", 2, {"offset": -31.2}),
    ("plane", 2, {"offset": -31.2, "slope_east": 22.0, "slope_north": -9.0}),
    ("quadratic", 2, terms("h", 2)),
    ("cubic", 2, terms("h", 3)),
]
every_case = pytest.mark.parametrize(
    ("method", "axes", "planted"), CASES, ids=[f"{method}-{axes}" for method, axes, _ in CASES]
)


def survey(method, axes, planted, sigma, noise=1.0, seed=0):
    """The source, the target, and the centre and unit length that the parameters refer to."""
    source = 3000 + np.random.RandomState(5).uniform(-1000, 1000, (len(sigma), axes))
    centre = np.average(source, axis=0, weights=sigma**-2)
    fixed = dict(zip(("px", "py", "pz"), centre))
    fixed["length"] = np.sqrt(np.square(source - centre).sum(axis=1).mean())
    target = moved(method, {**planted, **fixed}, source)
    errors = noise * sigma[:, None] * np.random.RandomState(seed).normal(size=target.shape)
    return source, target + errors, fixed


def test_every_baseline_has_a_case():
    tested_apart = {"conformal", "seven_parameter_2d"}
    assert {case[0] for case in CASES} | tested_apart == {method.id for method in METHODS}


@every_case
def test_planted_parameters_are_recovered(method, axes, planted):
    source, target, _ = survey(method, axes, planted, np.ones(16), noise=0)
    result = fitted(method, source, target)
    values = values_of(result)
    assert {name: values[name] for name in planted} == pytest.approx(planted, abs=1e-6, rel=0)
    assert np.abs(result.parts[0].residuals).max() < 1e-8


@pytest.mark.parametrize("degree", [2, 3, 5])
def test_a_conformal_polynomial_is_recovered(degree):
    random = np.random.RandomState(degree)
    source = [5e5, 4e6] + random.uniform(-5000, 5000, (40, 2))
    z = (source - [5e5, 4e6]) @ [1, 1j] / 5000
    shifts = np.polyval(random.normal(size=(degree + 1, 2)) @ [1, 1j], z)
    target = source + np.column_stack([shifts.real, shifts.imag])
    result = fitted("conformal", source[:12], target[:12], {"degree": degree})
    assert moved("conformal", values_of(result), source) == pytest.approx(target, abs=1e-6, rel=0)
    assert result.parts[0].degrees_of_freedom == 24 - 2 * (degree + 1)


@every_case
@pytest.mark.parametrize("weighted", [False, True])
def test_the_statistics_are_those_of_the_normal_equations(method, axes, planted, weighted):
    sigma = np.random.RandomState(1).uniform(0.005, 0.05, 20) if weighted else np.ones(20)
    source, target, fixed = survey(method, axes, planted, sigma, 1 if weighted else 0.02)
    result = fitted(method, source, target, sigma=sigma if weighted else None)
    part, values = result.parts[0], {**values_of(result), **fixed}

    def misses(name="", step=0.0):
        changed = {**values, name: values.get(name, 0) + step}
        return ((target - moved(method, changed, source)) / sigma[:, None]).ravel()

    design = np.column_stack([(misses(name, -0.5) - misses(name, 0.5)) for name in planted])
    inverse = np.linalg.pinv(design)
    freedom = target.size - len(planted)
    sigma0 = np.linalg.norm(misses()) / np.sqrt(freedom)
    deviations = sigma0 * np.linalg.norm(inverse, axis=1)
    redundancy = 1 - np.einsum("ij,ji->i", design, inverse)
    reported = {each.id: each.deviation for each in part.parameters}

    assert np.abs(inverse @ misses() / deviations).max() < 1e-4  # no step would lower the squares
    assert (part.sigma0, part.degrees_of_freedom) == (pytest.approx(sigma0), freedom)
    assert [reported[name] for name in planted] == pytest.approx(deviations, rel=1e-4)
    assert part.residuals == pytest.approx(target - moved(method, values, source), abs=1e-8)
    assert part.redundancy.ravel() == pytest.approx(redundancy, abs=1e-5)
    assert part.standardised.ravel() == pytest.approx(
        misses() / sigma0 / np.sqrt(redundancy), abs=1e-4
    )


def test_the_deviations_are_the_scatter_of_repeated_surveys():
    method, axes, planted = CASES[4]
    sigma = np.random.RandomState(1).uniform(0.005, 0.05, 6)
    scores, variances = [], []
    for seed in range(150):
        source, target, _ = survey(method, axes, planted, sigma, seed=seed)
        part = fitted(method, source, target, sigma=sigma).parts[0]
        named = [each for each in part.parameters if each.id in planted]
        scores.append([(p.value - planted[p.id]) / p.deviation * part.sigma0 for p in named])
        variances.append(part.sigma0**2)
    assert np.std(scores, axis=0) == pytest.approx(1, abs=0.15)
    assert np.mean(variances) == pytest.approx(1, abs=0.12)


def test_geocentric_residuals_are_standardised_along_east_north_and_up():
    random = np.random.RandomState(0)
    places = [9, 48, 300] + random.uniform(-1, 1, (8, 3)) * [0.3, 0.2, 100]
    to_xyz = "+proj=pipeline +step +proj=unitconvert +xy_in=deg +xy_out=rad +step +proj=cart"
    source = proj.run(f"{to_xyz} +ellps=GRS80", places)
    places[0, 2] += 0.5
    target = proj.run(f"{to_xyz} +ellps=GRS80", places) + random.normal(0, 0.002, source.shape)
    part = fitted("bursa_wolf", source, target, source_crs=4978, target_crs=4936).parts[0]
    assert part.axes == ("E", "N", "U")
    # A lone error leaves its redundancy number's share of itself, and takes all of σ₀.
    assert part.residuals[0, 2] == pytest.approx(0.5 * part.redundancy[0, 2], abs=0.005)
    assert part.standardised[0, 2] == pytest.approx(np.sqrt(part.degrees_of_freedom), abs=0.02)
    assert part.redundancy.sum() == pytest.approx(part.degrees_of_freedom)


def test_nothing_redundant_gives_no_sigma0_and_says_so():
    source = np.array([[0.0, 0.0], [100.0, 50.0]])
    result = fitted("helmert", source, moved("helmert", CASES[4][2], source))
    part = result.parts[0]
    assert np.isnan([part.sigma0, *(each.deviation for each in part.parameters)]).all()
    assert np.isnan(part.standardised).all()
    assert "no redundancy" in result.warnings[0]
