"""Saved models: whole when sound, and a clear error when not."""

import json
from functools import cache

import numpy as np
import pytest
from planted import distorted, heights, spatial

from datumfit.core import DatumFitError, Fit, fit, load_fit, load_model, model_file, refit
from datumfit.core.errors import ModelFileError, OutputError

CRS = {"source_crs": "EPSG:32635", "target_crs": "EPSG:23035"}


@cache
def saved(method="collocation"):
    points = spatial(14, **CRS) if method == "bursa_wolf" else distorted(14, **CRS)
    return fit(points, method).to_text()


def signed(document):
    return json.dumps({**document, "sha256": model_file.checksum(document["content"])})


def test_a_saved_fit_comes_back_with_its_figures_and_can_be_refitted(tmp_path):
    result = fit(heights(25, crs="EPSG:32635", check=np.arange(25) < 4), "grnn", normalizer="tanh")
    result.save(tmp_path / "测量 Ölçü.json")
    loaded = load_fit(tmp_path / "测量 Ölçü.json")
    assert loaded.summary == result.summary
    assert np.array_equal(loaded.parts[0].residuals, result.parts[0].residuals)
    assert refit(loaded.model).to_text() == result.to_text()
    more = loaded.points.with_point("new", [500_100, 4e6, 90], [500_100, 4e6, 60])
    assert len(refit(loaded.model, more).parts[0].roles) == 26


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reformatting_does_no_harm(encoding, tmp_path):
    text = json.dumps(json.loads(saved()), indent=2, sort_keys=True, ensure_ascii=False)
    (tmp_path / "model.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_model(tmp_path / "model.json").method == "collocation"


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 100_000, "not a model file"),
        (lambda text: '{"type": "FeatureCollection"}', "not a DatumFit model"),
        (lambda text: text.replace('"version":1', '"version":2'), "version 2.*update"),
        (lambda text: text.replace("6378137", "6378138"), "edited or damaged"),
    ],
)
def test_a_spoiled_file_gets_its_cause(spoil, cause):
    with pytest.raises(ModelFileError, match=cause):
        Fit.from_text(spoil(saved()))


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(ModelFileError, match="does not exist"):
        load_model(tmp_path / "model.json")
    with open(tmp_path / "model.json", "wb") as file:
        file.truncate(model_file.MOST_BYTES + 1)
    with pytest.raises(ModelFileError, match="over 200 MB"):
        load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    "step", ["proj=hgridshift grids=a.gsb", "proj=tinshift file=a", "proj=noop init=a"]
)
def test_a_model_file_cannot_name_another_file(step):
    document = json.loads(saved())
    document["content"]["items"]["model"]["frame"]["source"]["steps"] = [step]
    with pytest.raises(ModelFileError, match="not a plain map projection"):
        Fit.from_text(signed(document))


def test_a_huge_power_is_refused_before_it_is_computed():
    document = json.loads(saved())
    part = document["content"]["items"]["model"]["parts"][0]
    part["trend"]["basis"]["powers"]["values"][2] = 1000
    with pytest.raises(ModelFileError, match="degree 1000"):
        Fit.from_text(signed(document))


def slots(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node[:2]):
        yield node, key
        if isinstance(value, (dict, list)):
            yield from slots(value)


@pytest.mark.parametrize("method", ["bursa_wolf", "collocation", "tin", "bp", "rbf", "grnn"])
def test_an_edit_under_a_valid_checksum_is_refused_or_leaves_a_usable_fit(method):
    random, junk = np.random.RandomState(0), [None, "x", -1, 0, 1e300, 10**12, [], {}, True, [[1]]]
    at, refused = Fit.from_text(saved(method)).points.source + 100, 0
    for _ in range(80):
        document = json.loads(saved(method))
        places = list(slots(document["content"]))
        node, key = places[random.randint(len(places))]
        node[key] = junk[random.randint(len(junk))]
        try:
            result = Fit.from_text(signed(document))
            for use in ("transform", "inverse", "uncertainty", "distance_outside"):
                assert len(getattr(result.model, use)(at)) == len(at)
            assert result.summary
        except DatumFitError:
            refused += 1
    assert refused > 40


def test_a_failed_save_names_the_path_and_leaves_nothing(tmp_path):
    with pytest.raises(OutputError, match="absent"):
        Fit.from_text(saved()).save(tmp_path / "absent" / "model.json")
    assert list(tmp_path.iterdir()) == []
