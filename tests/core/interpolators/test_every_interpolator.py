import numpy as np
import planted
import pytest
from network_samples import CORNER, field, learned, positions, samples_of

from datumfit.core import CommonPoints, DatumFitError, fit, load_model
from datumfit.core.catalogue import METHODS
from datumfit.core.errors import CancelledError
from datumfit.core.numerics import lengths, rms
from datumfit.core.progress import Progress
from datumfit.core.storage import from_data, to_data

every_method = pytest.mark.parametrize("method", ["collocation", "spline", "tin"])
every_surface = pytest.mark.parametrize(
    ("method", "exact"),
    [
        ("collocation", False),
        ("collocation", True),
        ("spline", False),
        ("spline", True),
        ("tin", True),
    ],
)


def surface_of(method, inputs, values, exact=False):
    return learned(METHODS[method], samples_of(inputs, values), exact=exact).surface


def noisy(inputs, outputs=2):
    return field(inputs, outputs) + np.random.RandomState(1).normal(0, 0.01, (len(inputs), outputs))


@every_method
@pytest.mark.parametrize("survey", [planted.distorted, planted.heights, planted.spatial])
def test_an_exact_model_passes_through_its_points_also_when_reloaded(method, survey, tmp_path):
    points = survey(40)
    model = fit(points, method, exact=True, screen=False).model
    model.save(tmp_path / "model.json")
    moved = load_model(tmp_path / "model.json").transform(points.source)
    assert np.array_equal(moved, model.transform(points.source))
    assert np.abs(moved - points.target).max() < 1e-8
    assert np.abs(model.inverse(points.target) - points.source).max() < 1e-5


@every_method
def test_an_exact_model_names_points_that_contradict_each_other(method):
    source, target = planted.noisy_helmert(20, 0)
    source[7], target[7] = source[3] + 0.01, target[3] + 0.2
    points = CommonPoints.horizontal(source, target, ids=[f"M{row}" for row in range(20)])
    with pytest.raises(DatumFitError, match="M3 and M7"):
        fit(points, method, exact=True, screen=False)


@every_surface
def test_neither_the_frame_nor_the_order_matters(method, exact):
    turn, order = np.array([[0.6, 0.8], [-0.8, 0.6]]), np.random.RandomState(0).permutation(50)
    inputs, probes = positions(50), positions(200, 1)
    first = surface_of(method, inputs, noisy(inputs), exact)
    second = surface_of(method, (inputs - CORNER)[order] @ turn, noisy(inputs)[order] @ turn, exact)
    differences = first.predict(probes) @ turn - second.predict((probes - CORNER) @ turn)
    assert lengths(differences).max() < 2e-4


@every_surface
def test_a_position_gets_the_same_bits_in_any_batch(method, exact):
    inputs, probes = positions(50), 3 * positions(100, 1) - 2 * positions(100, 2)
    surface = surface_of(method, inputs, noisy(inputs), exact)
    singly = np.vstack([surface.predict(probe[None]) for probe in probes])
    assert np.array_equal(singly, surface.predict(probes))


LAYOUTS = {
    "four points": positions(4),
    "a line": CORNER + np.arange(12.0)[:, None] ** 2 * [30, 40],
    "a grid": CORNER + 500.0 * np.indices((5, 5)).reshape(2, -1).T,
    "every mark twice": np.tile(positions(10), (2, 1)),
    "two places": np.tile(positions(2), (3, 1)),
    "a room": CORNER + (positions(12) - CORNER) / 5000,
    "a far mark": np.vstack([positions(20), CORNER + 3e6]),
}


@every_surface
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("size", [0, 0.02])
@pytest.mark.filterwarnings("error")
def test_awkward_layouts_give_values_like_the_points(method, exact, layout, outputs, size):
    inputs, random = LAYOUTS[layout], np.random.RandomState(0)
    surface = surface_of(method, inputs, random.uniform(-size, size, (len(inputs), outputs)), exact)
    probes = inputs + random.normal(0, np.median(lengths(inputs - inputs[1])) / 20, inputs.shape)
    assert np.abs(surface.predict(probes)).max() <= 3 * size + 1e-9


@every_method
@pytest.mark.parametrize("curved", [False, True])
def test_a_corridor_is_as_good_300_metres_aside(method, curved):
    def offset(places):
        return 30 + 0.1 * np.sin((places - planted.ORIGIN) @ [1 / 9000, 1 / 14_000])

    errors = []
    for random in map(np.random.RandomState, range(4)):
        along = np.linspace(0, 60_000, 20) + random.normal(0, 300, 20)
        marks = planted.corridor(along, random.uniform(-15, 15, 20), curved)
        heights = 100 - offset(marks) + random.normal(0, 0.01, 20)
        model = fit(CommonPoints.height(marks, np.full(20, 100.0), heights), method).model
        lines = [planted.corridor(np.linspace(0, 60_000, 99), aside, curved) for aside in (0, 300)]
        moved = [model.transform(np.column_stack([line, offset(line)])) for line in lines]
        errors.append([rms(each[:, 2]) for each in moved])
    on_the_line, aside = np.mean(errors, axis=0)
    assert on_the_line < 0.015
    assert aside < 2 * on_the_line


@every_method
def test_it_can_be_cancelled(method):
    with pytest.raises(CancelledError):
        learned(METHODS[method], samples_of(positions(20)), Progress(cancelled=lambda: True))


def arrays_in(data):
    if data["type"] in ("float64", "int64"):
        return [data]
    return [array for part in data.values() if isinstance(part, dict) for array in arrays_in(part)]


@every_surface
@pytest.mark.parametrize("damage", ["a row less", "flattened", "a wild number"])
def test_damaged_arrays_are_refused_on_loading(method, exact, damage):
    surface = surface_of(method, positions(20), noisy(positions(20)), exact)
    for index in range(len(arrays_in(to_data(surface)))):
        data = to_data(surface)
        array = arrays_in(data)[index]
        if damage == "flattened":
            array["shape"] = [1, 1, len(array["values"])]
        elif damage == "a wild number":
            array["values"][0] = "nan" if array["type"] == "float64" else 10_000
        elif array["type"] == "float64":
            array["values"] = array["values"][len(array["values"]) // array["shape"][0] :]
            array["shape"][0] -= 1
        else:
            array["shape"][0], array["values"] = 0, []
        with pytest.raises(ValueError, match="^the "):
            from_data(data)
