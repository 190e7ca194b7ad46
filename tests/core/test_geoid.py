"""A base geoid, against a planted GTX grid."""

import struct

import numpy as np
import pytest

from datumfit.core import CommonPoints, DatumFitError, fit, load_model, refit


def undulation(degrees):
    """Bilinear within each cell of the grid, as PROJ reads it."""
    return (
        20 + 3 * np.abs(degrees[..., 0] - 25) + 2 * (degrees[..., 0] - 24) * (degrees[..., 1] - 60)
    )


@pytest.fixture
def geoid(tmp_path):
    nodes = np.stack(np.meshgrid(np.linspace(22, 28, 61), np.linspace(58, 62, 41)), axis=2)
    path = tmp_path / "geoid, 测量.gtx"
    header = struct.pack(">4d2i", 58, 22, 0.1, 0.1, 41, 61)
    path.write_bytes(header + undulation(nodes).astype(">f4").tobytes())
    return path


def marks(count, seed=0, centre=(25, 60)):
    degrees = centre + np.random.RandomState(seed).uniform(-0.4, 0.4, (count, 2))
    ellipsoidal = np.linspace(50, 200, count)
    return degrees, ellipsoidal, ellipsoidal - undulation(degrees) + 0.35


def test_the_geoid_is_removed_and_restored_without_its_file(geoid, tmp_path):
    fit(CommonPoints.height(*marks(5), crs="EPSG:4326"), geoid=geoid).save(tmp_path / "model.json")
    geoid.unlink()
    degrees, ellipsoidal, normal = marks(100, 1)
    loaded = load_model(tmp_path / "model.json")
    for model in (loaded, refit(loaded).model):
        moved = model.transform(np.column_stack([degrees, ellipsoidal]))
        np.testing.assert_allclose(moved[:, 2], normal, atol=1e-4, rtol=0)
        assert np.array_equal(moved[:, :2], degrees)


def test_it_is_added_where_the_target_is_ellipsoidal(geoid):
    degrees, ellipsoidal, normal = marks(8)
    result = fit(CommonPoints.height(degrees, normal, ellipsoidal, "EPSG:4326"), geoid=geoid)
    assert result.expected_error < 1e-4
    assert "is added" in result.warnings[0]


def test_a_point_beyond_the_cut_is_never_returned_unshifted(geoid):
    model = fit(CommonPoints.height(*marks(5), crs="EPSG:4326"), geoid=geoid).model
    with pytest.raises(DatumFitError, match="beyond the model's cut"):
        model.transform([[30, 60, 100]])


def test_a_geoid_that_cannot_serve_names_the_cause(geoid, tmp_path):
    (tmp_path / "notes.gtx").write_text("not a grid")
    for points, file, cause in (
        (CommonPoints.height(*marks(5, centre=(5, 45)), crs="EPSG:4326"), geoid, "covers none"),
        (CommonPoints.height(*marks(5)), geoid, "needs the CRS"),
        (CommonPoints.height(*marks(5), crs="EPSG:4326"), tmp_path / "absent.gtx", "not a file"),
        (CommonPoints.height(*marks(5), crs="EPSG:4326"), tmp_path / "notes.gtx", "can't read"),
    ):
        with pytest.raises(DatumFitError, match=cause):
            fit(points, geoid=file)
