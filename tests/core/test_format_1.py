"""Files saved in format version 1 must open, whole, in every later DatumFit. Never rewrite them."""

import json
from pathlib import Path

import numpy as np
import pytest

from datumfit.core import load_fit, refit

FOLDER = Path(__file__).with_name("format_1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_it_gives_the_coordinates_and_figures_that_it_gave(name):
    result, expected = load_fit(FOLDER / f"{name}.json"), EXPECTED[name]
    model, source = result.model, expected["source"]
    np.testing.assert_allclose(model.transform(source), expected["target"], atol=1e-4, rtol=0)
    np.testing.assert_allclose(model.uncertainty(source), expected["radius"], rtol=1e-6)
    assert result.expected_error == pytest.approx(expected["expected_error"])
    assert result.blunders == expected["blunders"]
    assert len(refit(model).points) == expected["points"]
