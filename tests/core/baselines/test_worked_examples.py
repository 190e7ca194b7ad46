"""Published examples, and PROJ given the parameters that a fit reports."""

import numpy as np
import pytest
from baseline_formulas import fitted, moved, values_of, vector
from surveys import columns, read_pairs, read_rows

from datumfit.core import CommonPoints, fit, proj

CONVENTIONS = {"position_vector": "", "coordinate_frame": "_frame"}
HUNDREDTH_MM = 1e-5


def helmert_step(values, convention, name="helmert"):
    terms = [f"+{axis}={values['t' + axis]!r}" for axis in "xyz"]
    terms += [f"+r{axis}={values[f'r{axis}{CONVENTIONS[convention]}']!r}" for axis in "xyz"]
    if name == "molobadekas":
        terms += [f"+p{axis}={values['p' + axis]!r}" for axis in "xyz"]
    scale = values.get("scale", 0)
    return f"+proj={name} {' '.join(terms)} +s={scale!r} +exact +convention={convention}"


def example(name, axes):
    return read_pairs(f"examples/{name}.csv", axes)[1:]


def test_stuttgart():
    result = fitted("bursa_wolf", *example("stuttgart", "xyz"))
    values, part = values_of(result), result.parts[0]
    assert vector(values, "t", 3) == pytest.approx([641.8804, 68.6553, 416.3982], abs=1e-4)
    assert values["scale"] == pytest.approx(5.5825, abs=1e-4)
    frame = np.array([-0.998502, 0.893696, 0.993092])
    assert [values[f"r{axis}_frame"] for axis in "xyz"] == pytest.approx(frame, abs=1e-5)
    assert vector(values, "r", 3) == pytest.approx(-frame, abs=1e-5)
    assert (part.sigma0, part.degrees_of_freedom) == (pytest.approx(0.0772, abs=5e-5), 14)


def test_the_textbook_helmert():
    values = values_of(fitted("helmert", *example("conformal_2d", "xy")))
    assert (values["a"], values["b"]) == pytest.approx((-4.51249, -0.25371), abs=5e-6)
    assert vector(values, "t", 2) == pytest.approx([1050003.715, 50542.131], abs=5e-4)


def test_a_rotation_of_135_degrees():
    values = values_of(fitted("bursa_wolf", *example("large_rotation_3d", "xyz")))
    assert 1 + values["scale"] * 1e-6 == pytest.approx(0.94995694, abs=5e-9)
    assert vector(values, "t", 3) == pytest.approx([10233.8258, 6549.9683, 720.8789], abs=1e-4)


@pytest.mark.parametrize("line", range(3))
def test_the_epsg_guidance_note(line):
    """Points moved by PROJ with the note's parameters give those, and the note's own point."""
    row = read_rows("examples/epsg_guidance_note.csv")[line]
    suffix, about_a_centre = CONVENTIONS[row["convention"]], float(row["px"]) != 0
    published = {f"{kind}{axis}": float(row[kind + axis]) for kind in "tp" for axis in "xyz"}
    published.update({f"r{axis}{suffix}": float(row[f"r{axis}_arcsec"]) for axis in "xyz"})
    published["scale"] = float(row["ds_ppm"])
    point, answer = (columns([row], *(f"{s}_{a}" for a in "xyz")) for s in ("source", "target"))
    offsets = np.random.RandomState(0).uniform(-2e5, 2e5, (6, 3))
    centre = vector(published, "p", 3) if about_a_centre else point
    source = centre + np.vstack([offsets, -offsets])
    step = helmert_step(published, row["convention"], ("helmert", "molobadekas")[about_a_centre])
    method = "molodensky_badekas" if about_a_centre else "bursa_wolf"

    result = fitted(method, source, proj.run(step, source))

    values = values_of(result)
    for name in published.keys() & values.keys():
        assert values[name] == pytest.approx(published[name], abs=1e-5)
    assert result.model.transform(point) == pytest.approx(answer, abs=0.01)


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("method", ["rigid", "bursa_wolf", "molodensky_badekas"])
@pytest.mark.parametrize(
    "degrees",
    [(3e-4, -2e-4, 4e-4), (2, -3, 135), (170, 60, -100), (0, 0, 180), (30, 90, 20), (5, -90, 0)],
)
@pytest.mark.parametrize("noise", [0, 0.02])
def test_proj_agrees_in_xyz(method, convention, degrees, noise):
    random = np.random.RandomState(1)
    source = [4.1e6, 6.7e5, 4.8e6] + random.uniform(-3e4, 3e4, (24, 3))
    truth = {"tx": 600, "ty": -70, "tz": 400, "scale": 8 * (method != "rigid")}
    truth.update(zip(("rx", "ry", "rz"), 3600 * np.array(degrees)))
    target = moved("bursa_wolf", truth, source) + random.normal(0, noise, source.shape)
    result = fitted(method, source[:8], target[:8])
    name = "molobadekas" if method == "molodensky_badekas" else "helmert"
    by_proj = proj.run(helmert_step(values_of(result), convention, name), source)
    assert result.model.transform(source) == pytest.approx(by_proj, abs=HUNDREDTH_MM, rel=0)
    assert by_proj == pytest.approx(target, abs=0.2, rel=0)


@pytest.mark.parametrize("method", ["rigid", "helmert"])
@pytest.mark.parametrize("degrees", [0.001, -40, 135, 180])
def test_proj_agrees_in_the_plane(method, degrees):
    random = np.random.RandomState(2)
    source = [5e5, 6.8e6] + random.uniform(-3e4, 3e4, (24, 2))
    truth = {"tx": 120, "ty": -85, "rotation": 3600 * degrees, "scale": 40 * (method != "rigid")}
    target = moved("helmert", truth, source) + random.normal(0, 0.02, source.shape)
    result = fitted(method, source[:8], target[:8])
    values = values_of(result)
    # PROJ's theta turns the axes, and its scale in the plane is a factor.
    step = "+proj=helmert +x={tx!r} +y={ty!r} ".format(**values)
    step += f"+theta={-values['rotation']!r} +s={1 + values.get('scale', 0) * 1e-6!r}"
    by_proj = proj.run(step, source)
    assert result.model.transform(source) == pytest.approx(by_proj, abs=HUNDREDTH_MM, rel=0)


DATUM_SHIFT = {"tx": 24.0, "ty": -123.0, "tz": -94.0, "rx": 0.2, "ry": -0.25, "rz": 1.3, "scale": 1}


def through_xyz(values, convention, degrees):
    """From Beijing 1954 at height 0 to CGCS2000."""
    steps = (
        "+proj=cart +ellps=krass",
        helmert_step(values, convention),
        "+inv +proj=cart +ellps=GRS80",
        "+proj=unitconvert +xy_in=rad +xy_out=deg",
    )
    pipeline = "+proj=pipeline +step +proj=unitconvert +xy_in=deg +xy_out=rad +step "
    return proj.run(pipeline + " +step ".join(steps), np.pad(degrees, ((0, 0), (0, 1))))[:, :2]


def positions_only(width, noise):
    random = np.random.RandomState(3)
    source = [112, 34] + random.uniform(-width / 2, width / 2, (40, 2))
    target = through_xyz(DATUM_SHIFT, "position_vector", source)
    target += random.normal(0, noise / 1e5, target.shape)
    points = CommonPoints.horizontal(source[:20], target[:20], 4214, 4490)
    return fit(points, "seven_parameter_2d", screen=False), source, target


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("width", [0.1, 10])
def test_proj_agrees_with_seven_parameters_from_positions(convention, width):
    result, source, target = positions_only(width, 0.02)
    by_proj = through_xyz(values_of(result), convention, source)
    assert result.model.transform(source) == pytest.approx(by_proj, abs=HUNDREDTH_MM / 1.2e5, rel=0)
    assert by_proj == pytest.approx(target, abs=0.1 / 1e5, rel=0)


def test_seven_parameters_are_recovered_from_exact_positions():
    values = values_of(positions_only(10, 0)[0])
    assert {name: values[name] for name in DATUM_SHIFT} == pytest.approx(DATUM_SHIFT, abs=2e-3)


def test_seven_parameters_from_noisy_positions_lie_within_their_deviations():
    part = positions_only(10, 0.02)[0].parts[0]
    assert part.sigma0 == pytest.approx(0.02, rel=0.3)
    for each in part.parameters[:7]:
        assert abs(each.value - DATUM_SHIFT[each.id]) < 3 * each.deviation
