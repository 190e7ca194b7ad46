"""Points back to the field."""

import numpy as np
import pytest

from datumfit.core.errors import CancelledError, InputError, OutputError, SettingError
from datumfit.core.pointfiles.angles import packed_text
from datumfit.core.pointfiles.options import ReadOptions, WriteOptions
from datumfit.core.pointfiles.reading import FieldPoints, read_points
from datumfit.core.pointfiles.writing import text_of, write_points
from datumfit.core.progress import Progress
from datumfit.core.systems import System


def points(names=("K01",), crs=None, at=(512345.678, 3378901.234, 45.12), code="CP"):
    count = len(names)
    return FieldPoints(list(names), [code] * count, np.tile(at, (count, 1)), System.of(crs))


def line(given, **options):
    return text_of(given, WriteOptions(**{"decimals": 3, **options}))[0].splitlines()[-1]


def test_the_forms():
    assert line(points(), form="cass") == "K01,CP,512345.678,3378901.234,45.120"
    assert line(points(), form="pnezd") == "K01,3378901.234,512345.678,45.120,CP"
    assert line(points(), form="penzd", decimals=1) == "K01,512345.7,3378901.2,45.1,CP"
    assert line(points(), form="cass", axis_order="north_east").startswith("K01,CP,3378901.234,")
    text = text_of(points(), WriteOptions(axis_order="north_east"))[0]
    assert text == "name,north,east,height,code\r\nK01,3378901.2340,512345.6780,45.1200,CP\r\n"
    with pytest.raises(SettingError, match="PNEZD has north first"):
        line(points(), form="pnezd", axis_order="east_north")


def test_zone_prefixes():
    add = {"form": "cass", "zone_prefix": "add", "zone": 38}
    prefixed = (38512345.678, 3378901.234, 45.12)
    for given in (points(), points(crs=4547), points(crs=4526, at=prefixed)):
        assert ",38512345.678," in line(given, **add)
    for crs in (None, 4526):
        assert ",512345.678," in line(points(crs=crs, at=prefixed), zone_prefix="remove")
    assert ",50512345.678," in line(points(crs=32650), zone_prefix="add", zone=50)
    for given, cause in (
        (points(crs=4548), "is 39 or 20, not 38"),
        (points(at=(3378901.2, 512345.6, 0)), "another zone, or are northings: K01"),
        (points(crs=4326, at=(114, 30, 0)), "has no zones"),
    ):
        with pytest.raises(InputError, match=cause):
            line(given, **add)
    with pytest.raises(SettingError, match="zone's number"):
        WriteOptions(zone_prefix="add")


def test_angles_keep_their_precision():
    given = points(crs=4326, at=(114 + 7 / 60 + 43.8765 / 3600, -0.5, 1))
    assert line(given) == "K01,114.128854583,-0.500000000,1.000,CP"
    assert line(given, angles="packed") == "K01,114.074387650,-0.300000000,1.000,CP"
    assert packed_text(29.99999999999, 8) == "30.00000000"


def test_what_is_missing_is_listed_and_never_zero():
    given = points(["A", "B", "C"])
    given.coordinates[0, 0] = given.coordinates[1, 2] = np.nan
    text, notes = text_of(given, WriteOptions(form="cass", decimals=0))
    assert text == "B,CP,512346,3378901,\r\nC,CP,512346,3378901,45\r\n"
    assert notes == ["Left out, for want of a position: A.", "Written with an empty height: B."]


def test_any_name_comes_back_from_csv(tmp_path):
    names = ["007", "=1+1", "-5", "a,b", 'the "old" one', "two\nlines", "界桩", "<b>"]
    write_points(points(names, code="@x"), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbfname,")
    assert b"\n'=1+1," in (tmp_path / "a.csv").read_bytes()
    back = read_points(tmp_path / "a.csv").points
    assert (back.names, back.codes) == (names, ["@x"] * len(names))


@pytest.mark.parametrize("form", ["cass", "pnezd", "penzd"])
def test_the_instruments_forms_come_back(tmp_path, form):
    given, path = points(["界桩 1", "=1+1"], code="+"), tmp_path / "a.dat"
    write_points(given, path, WriteOptions(form=form, encoding="GBK"))
    assert path.read_bytes().startswith("界桩".encode("gbk"))
    back = read_points(path, ReadOptions(form=form, encoding="GBK")).points
    assert (back.names, back.codes) == (given.names, given.codes)
    assert back.coordinates.tolist() == given.coordinates.tolist()


@pytest.mark.parametrize(
    "name, options, cause",
    [
        ("a,b", {"form": "cass"}, "can't hold a comma.*'a,b'"),
        ("a\nb", {"form": "pnezd"}, "line break"),
        ("界桩", {"encoding": "Windows-1254"}, "lacks letters.*界桩"),
        ("=1+1", {"form": "pnezd"}, "as a formula"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, name, options, cause):
    (path := tmp_path / "a.csv").write_text("old")
    with pytest.raises(OutputError, match=cause):
        write_points(points([name]), path, WriteOptions(**options))
    with pytest.raises(CancelledError):
        write_points(points(), path, progress=Progress(cancelled=lambda: True))
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
