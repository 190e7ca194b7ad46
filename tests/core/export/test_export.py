"""Every export is run by PROJ alone, on places of the test's own choosing."""

import json
import os
import struct

import export_models as models
import numpy as np
import planted
import pyproj
import pytest

from datumfit.core import CommonPoints, fit
from datumfit.core.errors import CancelledError, OutputError, SettingError
from datumfit.core.export import accuracy, export, lattice, tinshift
from datumfit.core.export.formats import FORMATS, formats_for
from datumfit.core.export.pipeline import pipeline_text
from datumfit.core.numerics import rms
from datumfit.core.progress import Progress

PLANTED = [name for name in models.POINTS if name not in ("finland", "puerto_rico", "colorado")]


@pytest.fixture(autouse=True)
def fewer_probes(monkeypatch):
    monkeypatch.setattr(accuracy, "_PROBES", 1500)


def exported(model, format, folder, **more):
    return export(model, format, folder / f"model{FORMATS[format].suffix}", **more)


def misses_back(model, pipeline):
    rows = models.inside(model)
    back = models.by_proj(pipeline, model.transform(rows), "INVERSE")
    return models.apart(model.frame.source, back, rows)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("name", PLANTED)
def test_every_format_that_fits_follows_a_surface_both_ways(name, tmp_path):
    model, folder = models.model(name, "spline"), tmp_path / "测量 Ölçü"
    folder.mkdir()
    for format in formats_for(model):
        result = exported(model, format, folder, tolerance=0.004)
        both = np.append(models.misses(model, result.pipeline), misses_back(model, result.pipeline))
        assert rms(both) < 0.004 and both.max() < 0.04, format
        assert result.rms < 0.004 and both.max() < 2 * result.worst, format
        assert all(path.is_file() for path in result.files)


@pytest.mark.parametrize(
    "case",
    [
        *(("north_first", m) for m in ("translation", "rigid", "helmert", "affine", "conformal")),
        *((name, "seven_parameter_2d") for name in ("geographic", "feet", "paris")),
        *(("xyz", m) for m in ("translation", "affine", "bursa_wolf", "molodensky_badekas")),
        *(("heights_feet", m) for m in ("constant", "plane", "quadratic", "cubic")),
        ("site", "polynomial"),
        ("composed", "polynomial"),
        ("cartesian", "rigid"),
    ],
    ids="-".join,
)
def test_baselines_are_exact_both_ways(case, tmp_path):
    model = models.model(*case)
    result = exported(model, "proj", tmp_path)
    assert result.path.read_text().strip() == result.pipeline
    assert models.misses(model, result.pipeline).max() < 1e-5
    assert misses_back(model, result.pipeline).max() < 1e-5
    assert pipeline_text(model) == (None if "tinshift" in result.pipeline else result.pipeline)


def test_a_polynomial_of_degree_five_and_a_large_rotation_are_exact(tmp_path):
    source = np.random.RandomState(0).uniform(-100, 100, (8, 3))
    turned = CommonPoints.spatial(source, 0.95 * source[:, [1, 2, 0]] + 1000)
    for model in (models.model("site", "polynomial", degree=5), fit(turned, "bursa_wolf").model):
        assert models.misses(model, exported(model, "proj", tmp_path).pipeline).max() < 1e-5


@pytest.mark.parametrize("method", ["collocation", "tin", "grnn", "rbf"])
def test_other_corrections_meet_the_default_tolerance(method, tmp_path):
    model = models.model("utm", method)
    for format in ("proj", "ntv2"):
        misses = models.misses(model, exported(model, format, tmp_path).pipeline)
        assert rms(misses) < 0.001 and misses.max() < 0.01


def test_a_site_smaller_than_its_shift_goes_back_through_a_grid(tmp_path):
    points = CommonPoints.horizontal(*planted.noisy_helmert(2, 0, size=50), 23036, 32636)
    model = fit(points, "helmert").model
    assert misses_back(model, exported(model, "ntv2", tmp_path).pipeline).max() < 1e-4


def test_the_tolerance_is_in_metres_whatever_the_units(tmp_path):
    points = models.horizontal("EPSG:2232", None, lambda xy: xy / models.US_FOOT)
    result = exported(fit(points, "spline").model, "tinshift", tmp_path)
    assert 0.0003 < result.rms < 0.001


def test_a_horizontal_pipeline_leaves_heights_and_a_height_one_positions(tmp_path):
    flat, up = (
        models.model("geographic", "seven_parameter_2d"),
        models.model("heights_feet", "cubic"),
    )
    rows = np.column_stack([flat.points.source, np.full(30, 1234.5)])
    assert np.abs(models.by_proj(pipeline_text(flat), rows) - flat.transform(rows)).max() < 1e-10
    for format in ("proj", "gtx"):
        moved = models.by_proj(
            exported(up, format, tmp_path, tolerance=0.01).pipeline, up.points.source
        )
        assert (moved[:, :2] == up.points.source[:, :2]).all()


@pytest.mark.parametrize("case", [("utm", "spline"), ("utm", "polynomial"), ("heights", "tin")])
def test_outside_it_follows_the_model_or_fails(case, tmp_path):
    model, random = models.model(*case), np.random.RandomState(1)
    rows = np.tile(model.points.source[0], (600, 1))
    rows[:, :2] += random.normal(size=(600, 2)) * np.geomspace(3e3, 3e5, 600)[:, None]
    for format in formats_for(model):
        pipeline = exported(model, format, tmp_path, tolerance=0.001).pipeline
        moved = models.by_proj(pipeline, rows)
        reached = np.isfinite(moved).all(axis=1)
        assert np.abs(moved - model.transform(rows))[reached].max() < 0.03, format
        assert reached.all() == (format in ("proj", "wkt") and case[1] != "polynomial")


def test_no_point_falls_between_two_triangles(tmp_path):
    result = exported(models.model("local", "spline"), "tinshift", tmp_path)
    document = json.loads(result.path.read_text())
    corners = np.array(document["vertices"])[document["triangles"], :2]
    on_edges = (corners + 0.3 * (np.roll(corners, 1, axis=1) - corners)).reshape(-1, 2)
    rows = np.vstack([on_edges, corners.reshape(-1, 2)])
    rows = rows[((rows > rows.min(axis=0) + 1) & (rows < rows.max(axis=0) - 1)).all(axis=1)]
    assert np.isfinite(models.by_proj(result.pipeline, rows)).all()


@pytest.mark.parametrize(
    ("name", "format", "step"),
    [
        ("geographic", "ntv2", "hgridshift +grids"),
        ("geographic", "geotiff", "hgridshift +grids"),
        ("geographic", "tinshift", "tinshift +file"),
        ("feet", "tinshift", "tinshift +file"),
        ("north_first", "tinshift", "tinshift +file"),
        ("heights", "tinshift", "tinshift +file"),
    ],
)
def test_a_file_holds_the_whole_shift_by_itself(name, format, step, tmp_path):
    model = models.model(name, "spline")
    assert (
        models.misses(model, f"+proj={step}={exported(model, format, tmp_path).path}").max() < 0.01
    )


def test_gdal_reads_the_grids_alike(tmp_path):
    gdal = pytest.importorskip("osgeo.gdal")
    for name, formats in (("geographic", ("ntv2", "geotiff")), ("heights", ("gtx", "geotiff"))):
        paths = [exported(models.model(name, "spline"), f, tmp_path).path for f in formats]
        plain, tiff = (gdal.Open(str(path)) for path in paths)
        assert np.allclose(plain.GetGeoTransform(), tiff.GetGeoTransform(), rtol=0, atol=1e-10)
        for band, sign in zip(range(1, tiff.RasterCount + 1), (1, -1)):  # NTv2 counts westward
            first, second = (each.GetRasterBand(band).ReadRaster() for each in (plain, tiff))
            assert (np.frombuffer(first, "f4") == sign * np.frombuffer(second, "f4")).all()
        assert tiff.GetSpatialRef().GetSemiMajor() == models.points(name).source_system.semi_axes[0]


@pytest.mark.parametrize("format", ["ntv2", "geotiff"])
def test_sub_grids_follow_sharp_places_without_a_step(format, tmp_path, monkeypatch):
    monkeypatch.setattr(lattice, "_FEW_NODES", 5000)
    model = models.model("geographic", "tin")
    result = exported(model, format, tmp_path)
    assert "sub-grids" in result.files[result.path]
    assert max(result.worst, misses_back(model, result.pipeline).max()) < 0.01
    line = np.linspace(*model.points.source[:2], 20_000)
    shifts = (models.by_proj(result.pipeline, line) - model.transform(line)) * 1e5
    assert np.abs(np.diff(shifts, axis=0)).max() < 5e-4
    if format == "ntv2":
        assert struct.unpack_from("<i", result.path.read_bytes(), 40)[0] > 1


def test_a_geoid_goes_with_every_format(tmp_path):
    base = models.points("composed")
    rows, columns = np.indices((41, 41))
    bumps = 30 + 0.3 * np.sin(rows) * np.cos(columns)
    head = struct.pack(">4d2i", 35, 32, 0.05, 0.05, 41, 41)
    (tmp_path / "geoid.gtx").write_bytes(head + bumps.astype(">f4").tobytes())
    normal, ellipsoidal = base.target[:, 2], base.source[:, 2]
    added = CommonPoints.height(base.source[:, :2], normal, ellipsoidal, "EPSG:4326")
    fits = [fit(points, "spline", geoid=str(tmp_path / "geoid.gtx")) for points in (base, added)]
    (tmp_path / "geoid.gtx").unlink()
    for model in (each.model for each in fits):
        for format in formats_for(model):
            pipeline = exported(model, format, tmp_path, tolerance=0.002).pipeline
            assert rms(models.misses(model, pipeline)) < 0.002, format


def test_a_site_grid_becomes_a_crs(tmp_path):
    for case in (("site", "helmert"), ("site", "spline")):
        model = models.model(*case)
        text = exported(model, "wkt", tmp_path).path.read_text()
        assert ("Affine parametric" in text) == (case[1] == "helmert")
        pipeline = pyproj.Transformer.from_crs(text, "EPSG:32636").definition
        assert models.misses(model, pipeline).max() < 0.003


def test_an_operation_in_wkt_keeps_the_authority_axis_order(tmp_path):
    model = models.model("north_first", "helmert")
    text, rows = exported(model, "wkt", tmp_path).path.read_text(), model.points.source
    assert np.abs(models.by_proj(text, rows[:, ::-1]) - model.transform(rows)).max() < 1e-6


def test_names_stay_text(tmp_path):
    name = 'Pit ""A""], +step +proj=affine +xoff=9 “x” <b>'
    crs = pyproj.CRS("EPSG:23036").to_wkt().replace("ED50 / UTM zone 36N", name)
    model = fit(models.horizontal(crs, "EPSG:32636"), "helmert").model
    for format in formats_for(model):
        result = exported(model, format, tmp_path)
        assert "Pit" not in result.pipeline and result.worst < 1e-4


@pytest.mark.parametrize("case", [("utm", "seven_parameter_2d"), ("xyz", "bursa_wolf")])
def test_towgs84_and_the_bound_crs_give_the_model(case, tmp_path):
    model = models.model(*case)
    result, source = exported(model, "wkt", tmp_path), model.points.source
    target, known = model.transform(source), "EPSG:32636"
    own = "+proj=utm +zone=36"
    if case[0] == "xyz":  # WGS 84 is the source here, so the parameters belong to the target
        source, target, own, known = target, source, "+proj=longlat", "EPSG:4979"
    bound = result.path.with_name("model.wkt.bound.wkt").read_text()
    for crs in (pyproj.CRS(f"{own} +ellps=intl {result.towgs84}"), pyproj.CRS(bound)):
        crs = crs.to_3d() if case[0] == "xyz" else crs
        moved = pyproj.Transformer.from_crs(crs, known, always_xy=True).transform(*source.T)
        metres = np.abs(np.column_stack(moved) - target)[:, :2] * (1e5 if case[0] == "xyz" else 1)
        assert metres.max() < 1e-4


def test_towgs84_is_withheld_where_neither_datum_is_wgs84(tmp_path):
    points = models.around("EPSG:4230", "EPSG:4121", 23, 38)  # GRS 80, but 330 m from WGS 84
    result = exported(fit(points, "seven_parameter_2d").model, "wkt", tmp_path)
    assert not result.towgs84 and result.path.with_name("model.wkt.bound.wkt").is_file()


@pytest.mark.parametrize(
    ("case", "format", "reason"),
    [
        (("site", "helmert"), "ntv2", "local grid.*proj, wkt, tinshift"),
        (("utm", "helmert"), "gtx", "heights alone.*ntv2, geotiff"),
        (("heights", "plane"), "ntv2", "positions alone.*geotiff, gtx"),
        (("composed", "helmert"), "ntv2", "positions alone"),
        (("xyz", "bursa_wolf"), "geotiff", "XYZ"),
    ],
)
def test_a_format_that_cannot_carry_the_model_names_those_that_can(case, format, reason, tmp_path):
    with pytest.raises(OutputError, match=reason):
        exported(models.model(*case), format, tmp_path)
    assert not contents(tmp_path)


def test_a_correction_by_height_and_a_move_across_the_globe_are_refused(tmp_path):
    with pytest.raises(OutputError, match="depends on the height"):
        exported(
            models.model("heights", "bp", use_height=True, epochs=5, restarts=1), "proj", tmp_path
        )
    far = fit(models.horizontal("EPSG:32635", "EPSG:32635", target=lambda xy: xy + 5e4), "helmert")
    with pytest.raises(OutputError, match="too far"):
        exported(far.model, "ntv2", tmp_path)


@pytest.mark.parametrize("tolerance", [0, -1, np.nan, np.inf, "1"])
def test_a_bad_tolerance_is_refused(tolerance, tmp_path):
    with pytest.raises(SettingError, match="tolerance"):
        exported(models.model("utm", "helmert"), "proj", tmp_path, tolerance=tolerance)


def test_past_the_size_limit_a_pipeline_takes_a_grid_or_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tinshift, "MOST_BYTES", 30_000)
    model = models.model("utm", "spline")
    assert "hgridshift" in exported(model, "proj", tmp_path).pipeline
    with pytest.raises(OutputError, match=r"tolerance is 1 mm. Allow"):
        exported(model, "tinshift", tmp_path)
    assert exported(model, "tinshift", tmp_path, tolerance=0.05).path.stat().st_size < 30_000


@pytest.mark.parametrize("name", ["a, b", "a#b", "a;b", "a = b"])
def test_a_path_that_proj_would_misread_is_refused_unless_no_file_is_named(name, tmp_path):
    (tmp_path / name).mkdir()
    surface = models.model("utm", "spline")
    for format in ("proj", "ntv2", "tinshift"):
        with pytest.raises(OutputError, match="PROJ can't open"):
            exported(surface, format, tmp_path / name)
    assert not contents(tmp_path / name)
    assert exported(models.model("utm", "helmert"), "proj", tmp_path / name).worst < 1e-6
    assert (
        models.misses(surface, export(surface, "proj", tmp_path / f"{name}.proj").pipeline).max()
        < 0.01
    )


@pytest.mark.parametrize("format", ["proj", "ntv2"])
def test_exporting_again_changes_the_pipeline_so_no_cache_is_stale(format, tmp_path):
    first, second = models.model("utm", "spline"), models.model("utm", "collocation")
    old = exported(first, format, tmp_path).pipeline
    in_use = pyproj.Transformer.from_pipeline(old)
    in_use.transform(*first.points.source.T)
    new = exported(second, format, tmp_path).pipeline
    assert new != old and models.misses(second, new).max() < 0.01
    assert format == "ntv2" or models.misses(first, old).max() < 0.01


@pytest.mark.parametrize("format", ["proj", "geotiff"])
@pytest.mark.parametrize("share", [0, 0.5, 0.95])
def test_a_cancelled_run_leaves_the_old_export(format, share, tmp_path):
    exported(models.model("utm", "helmert"), format, tmp_path)
    before, shares = contents(tmp_path), [0]
    with pytest.raises(CancelledError):
        progress = Progress(shares.append, lambda: shares[-1] >= share)
        exported(models.model("utm", "spline"), format, tmp_path, progress=progress)
    assert contents(tmp_path) == before


def test_a_bad_place_spoils_nothing(tmp_path):
    model = models.model("utm", "spline")
    model.save(tmp_path / "model.json")
    before = contents(tmp_path)
    for path, reason in (
        ("model.json", "is a DatumFit model"),
        ("no/a.json", "write"),
        ("", "folder"),
    ):
        with pytest.raises(OutputError, match=reason):
            export(model, "tinshift", tmp_path / path)
    assert contents(tmp_path) == before


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="this user may write anywhere")
def test_an_unwritable_folder_leaves_the_old_export(tmp_path):
    exported(models.model("utm", "helmert"), "ntv2", tmp_path)
    before = contents(tmp_path)
    tmp_path.chmod(0o555)
    with pytest.raises(OutputError, match="Can't write"):
        exported(models.model("utm", "spline"), "ntv2", tmp_path)
    tmp_path.chmod(0o755)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("model", "formats"),
    [
        (lambda: models.model("finland", "collocation"), ("proj", "ntv2", "tinshift")),
        (lambda: models.model("puerto_rico", "spline"), ("proj", "geotiff")),
        (lambda: models.colorado_on_its_geoid("spline"), ("proj", "gtx")),
    ],
    ids=["finland", "puerto_rico", "colorado"],
)
def test_real_surveys_at_their_check_points(model, formats, tmp_path):
    model = model()
    rows = model.points.source[np.array(model.points.roles) == "check"]
    for format in formats:
        misses = models.misses(model, exported(model, format, tmp_path).pipeline, rows)
        assert rms(misses) < 0.001 and misses.max() < 0.01, format
