"""Each form of point file, and the questions that it leaves open."""

import numpy as np
import pyproj
import pytest
from point_files import NAMES, POINTS, joined, save_ods, save_xlsx, table_rows

from datumfit.core.errors import InputError
from datumfit.core.pointfiles.options import ReadOptions
from datumfit.core.pointfiles.reading import read_points

CASS = "K01,,38512345.678,3378901.234,45.120\nK02,界桩,38512400.100,3378950.200,46.000\n"
PNEZD = "101 4421350.125 487210.554 912.310 CP BRASS CAP\n102 4421360.5 487220.25 913.0\n"
PACKED = "G01,30.31254321,114.07438765,31.482,45.120\nG02,20.2,-114.3,30.000,44.000\n"
LATITUDE, LONGITUDE = 30 + 31 / 60 + 25.4321 / 3600, 114 + 7 / 60 + 43.8765 / 3600


def test_cass(read):
    points = read(CASS.encode("gbk"), "a.DAT", encoding="GBK", crs="EPSG:4526").points
    assert (points.names, points.codes) == (["K01", "K02"], ["", "界桩"])
    assert points.coordinates[0].tolist() == [38512345.678, 3378901.234, 45.12]


def test_cass_with_a_count_above_it_or_north_first(read, asks):
    assert read("2\n" + CASS, "a.dat").points.names == ["K01", "K02"]
    assert read(CASS, "a.dat", axis_order="north_east").points.coordinates[0, 1] == 38512345.678
    assert asks(CASS, "a.txt") == "axis_order"
    numbered = "1,131100,512345.678,3378901.234,45.120\n"
    assert asks(numbered, "a.dat") == "columns"
    assert read(numbered, "a.dat", form="cass").points.codes == ["131100"]


@pytest.mark.parametrize(
    "text",
    [
        PNEZD,
        PNEZD.replace(" ", ",", 4).replace("102 4421360.5 487220.25 ", "102,4421360.5,487220.25,"),
    ],
)
def test_pnezd_and_penzd(read, asks, text):
    assert asks(text) == asks(text, "a.dat") == "axis_order"
    for options in ({"form": "pnezd"}, {"axis_order": "north_east"}):
        points = read(text, **options).points
        assert points.coordinates.tolist() == [
            [487210.554, 4421350.125, 912.31],
            [487220.25, 4421360.5, 913],
        ]
        assert (points.names, points.codes) == (["101", "102"], ["CP BRASS CAP", ""])
        assert not points.attributes
    assert read(text, form="penzd").points.coordinates[0, 0] == 4421350.125
    assert asks(text, form="pnezd", axis_order="east_north") == "axis_order"


def test_a_turkish_table(read, asks):
    text = "Nirengi listesi\n\nNokta No;Sağa (Y);Yukarı (X)\nP.1;487241,870;4421535,402\n"
    assert asks(text.encode("cp1254")) == "encoding"
    file = read(text.encode("cp1254"), encoding="Windows-1254")
    assert file.points.coordinates[0, :2].tolist() == [487241.87, 4421535.402]
    assert file.notes == ("Not read as points: line 1 (Nirengi listesi).",)
    assert read(text.upper()).points.coordinates[0, 0] == 487241.87


@pytest.mark.parametrize("headings", ["X,Y", "y,x", "POINT_X,POINT_Y", "X坐标,Y坐标", "a,b"])
def test_x_and_y_are_never_guessed(read, asks, headings):
    text = f"name,{headings}\nA,1000.5,2000.5\n"
    assert asks(text) == "axis_order"
    assert read(text, axis_order="north_east").points.coordinates[0, :2].tolist() == [
        2000.5,
        1000.5,
    ]


@pytest.mark.parametrize("ending", ["xlsx", "ods"])
def test_spreadsheets(tmp_path, ending):
    pytest.importorskip("osgeo")
    rows = [["Control of 2024"], [], ["Nokta No", "Sağa (Y)", "Yukarı (X)", "Kot"]]
    rows += [["007", *POINTS[0]], [], [7, "487310,554", " 4421350.125", 915.042], [1.1, *POINTS[2]]]
    path = tmp_path / f"ölçü.{ending}"
    file = read_points(save_ods(path, rows) if ending == "ods" else save_xlsx(path, Points=rows))
    assert file.points.names == ["007", "7", "1.1"]
    assert file.points.coordinates.tolist() == POINTS


def test_sheets_are_named_and_stored_fractions_are_packed_angles(tmp_path):
    pytest.importorskip("osgeo")
    angles = [["name", "lat", "lon"], ["A", 20.2, 30.3]]
    path = save_xlsx(tmp_path / "a.xlsx", Cover=[["Job"]], Grid=table_rows(), GNSS=angles)
    file = read_points(path)
    assert file.points.names == NAMES
    assert file.notes == ("Read the sheet Grid, and not Cover, GNSS.",)
    file = read_points(path, ReadOptions(sheet="GNSS", angles="packed", crs=4326))
    assert file.points.coordinates[0, :2] == pytest.approx([30.5, 20 + 1 / 3], abs=1e-13)
    with pytest.raises(InputError, match="Choose from Cover, Grid, GNSS"):
        read_points(path, ReadOptions(sheet="Other"))


def test_both_systems_in_one_table(read, asks):
    text = "序号,点名,原X,原Y,新X,新Y\n1,K1,3378901.2,512345.6,3378951.3,512445.7\n"
    assert asks(text) == "axis_order"
    file = read(text, axis_order="north_east", target_crs="EPSG:4547")
    assert file.points.names == file.target.names == ["K1"]
    assert file.points.coordinates[0, :2].tolist() == [512345.6, 3378901.2]
    assert file.target.coordinates[0, :2].tolist() == [512445.7, 3378951.3]
    assert (file.points.system.code, file.target.system.code) == ("", "EPSG:4547")


@pytest.mark.parametrize(
    "headings",
    [
        "name,new east,new north,new height,old east,old north,old height",
        "name,target_E,target_N,target_H,E,N,H",
        ",New,,,Old,,\nname,E,N,H,E,N,H",
    ],
)
def test_the_target_may_come_first(read, headings):
    file = read(f"{headings}\nA,1.5,2.5,3.5,4.5,5.5,6.5\nB,1.5,,3.5,4.5,5.5,6.5\n")
    assert file.points.coordinates.tolist() == [[4.5, 5.5, 6.5]] * 2
    assert file.target.coordinates.tolist() == [[1.5, 2.5, 3.5]]
    assert "Left out, for want of a target coordinate: B." in file.notes


@pytest.mark.parametrize("headings", ["北京54X,北京54Y,山东X,山东Y", "X alt,Y alt,X neu,Y neu"])
def test_names_of_systems_are_not_directions(read, asks, headings):
    text = f"点名,{headings}\nA,1.5,2.5,3.5,4.5\n"
    assert asks(text) == "axis_order"
    file = read(text, axis_order="north_east")
    assert (file.points.coordinates[0, 0], file.target.coordinates[0, 0]) == (2.5, 4.5)
    assert not file.points.has_heights


def test_one_axis_order_does_not_serve_x_y_and_y_x(asks):
    text = "name,old x,old y,new y,new x\nA,1.5,2.5,3.5,4.5\n"
    assert asks(text, axis_order="east_north") == "columns"


def test_sigmas_and_second_heights_are_attributes(read):
    file = read("No,E,N,h,H,sigma E,sigma N,lot\nA,100.5,200.5,45.1,31.4,0.01,0.02,007\n")
    assert file.target is None and file.points.coordinates[0, 2] == 45.1
    kept = {"H": [31.4], "sigma E": [0.01], "sigma N": [0.02], "lot": ["007"]}
    assert dict(file.points.attributes) == kept
    assert "column 4 (h) gives Z" in file.notes[0]


def test_columns_by_heading_or_number(read, asks):
    text = "A,1.5,2.5,3.5,4.5\n"
    assert asks(text) == "columns"
    file = read(text, columns={"east": 3, "north": "2", "target_east": 5, "target_north": 4})
    assert (file.points.coordinates[0, 0], file.target.coordinates[0, 0]) == (2.5, 4.5)
    text = "name,old x,old y,new x,new y\n" + text
    file = read(text, columns={"east": "NEW Y", "north": "new x"})
    assert file.target is None and file.points.coordinates[0, 0] == 4.5
    for columns in ({"east": "z", "north": 2}, {"east": 2}, {"east": 2, "north": 2}):
        assert asks(text, columns=columns, axis_order="east_north") == "columns"


def test_packed_angles(read, asks):
    options = {"axis_order": "north_east", "crs": "EPSG:4490"}
    assert asks(PACKED, **options) == "angles"
    assert asks(PACKED, axis_order="north_east", angles="packed") == "crs"
    points = read(PACKED, angles="packed", **options).points
    expected = [[LONGITUDE, LATITUDE, 31.482], [-114.5, 20 + 1 / 3, 30]]
    assert points.coordinates == pytest.approx(np.array(expected), abs=1e-13)
    assert points.attributes == (("column_5", [45.12, 44.0]),)
    assert read(PACKED, angles="decimal", **options).points.coordinates[1, 1] == 20.2
    with pytest.raises(InputError, match="Line 2, column 2: '20.61' has 60 or more minutes"):
        read(PACKED.replace("20.2", "20.61"), angles="packed", **options)
    assert "look like degrees" in read(PACKED.split()[0], axis_order="north_east").notes[0]


@pytest.mark.parametrize(
    "line",
    [
        "A,30°31'25.4321\"S,114°07'43.8765\"W",
        "A 30° 31' 25.4321\" S 114° 07' 43.8765\" W",
        "A;W 114°07′43,8765″;S 30º31’25,4321”",
        "A,30:31:25.4321S,114 07 43.8765 w",
        'A,"30°31\'25.4321""S",114d7.731275\'W',
        "name,纬度,经度\nA,-30度31分25.4321秒,−114°07'43.8765''",
    ],
)
def test_written_angles(read, asks, line):
    position = read(line, crs=4326).points.coordinates[0, :2]
    assert position == pytest.approx([-LONGITUDE, -LATITUDE], abs=1e-12)
    assert asks(line) == asks(line, crs=32650) == "crs"


def test_angles_at_their_edges(read):
    assert read("name,lon,lat\nA,-0°30',0°00'36\"", crs=4326).points.coordinates[0, 0] == -0.5
    grads = read("name,lon,lat\nA,0°54',45°\nB,1.5,50.5", crs=4807).points.coordinates
    assert grads[:, :2] == pytest.approx(np.array([[1, 50], [1.5, 50.5]]), abs=1e-10)
    for cell, cause in (("10°N", "marked N"), ("-10°W", "both"), ("10.5°30'", "decimals before")):
        with pytest.raises(InputError, match=cause):
            read(f"name,lon,lat\nA,{cell},45°", crs=4326)


@pytest.mark.parametrize("source", ["sourceX,sourceY", "pixelX,pixelY"])
def test_georeferencer_points(read, source):
    text = f"mapX,mapY,{source},enable,dX,dY,residual\n"
    text += "".join(f"48724{n}.5,4421535.25,1{n}.5,-20.5,{n % 2},0,0,0\n" for n in (1, 2, 3))
    file = read(f"#CRS: {pyproj.CRS(5254).to_wkt()}\n{text}", "scan.tif.points")
    assert file.points.names == file.target.names == ["1", "3"]
    assert file.points.coordinates[:, :2].tolist() == [[11.5, -20.5], [13.5, -20.5]]
    assert file.target.coordinates[:, 0].tolist() == [487241.5, 487243.5]
    assert (file.points.system.code, file.target.system.code) == ("", "EPSG:5254")
    assert file.notes == ("Left out, as they are switched off in the file: 2.",)
    assert not read(text).target.system.is_known


def test_georeferencer_degrees_are_decimal(read):
    text = "mapX,mapY,sourceX,sourceY,enable\n30.3125,40.25,100.5,-20.5,1\n"
    assert read(text, target_crs=4326).target.coordinates[0, 0] == 30.3125


def test_geocentric_x_y_z(read):
    file = read("name,X,Y,Z\nA,4121948.5,2652187.8,4069023.7\n", crs=4978)
    assert file.points.coordinates.tolist() == [[4121948.5, 2652187.8, 4069023.7]]


def test_zone_prefixes(read):
    mixed = CASS + "K03,,512450.000,3378990.000,47.0\n"
    for crs in (None, "EPSG:4526"):
        with pytest.raises(InputError, match=r"zone prefix.*: K03 \(512450.000\)"):
            read(mixed, "a.dat", crs=crs)
    with pytest.raises(InputError, match="no zone prefix.*K01.*K02"):
        read(mixed, "a.dat", crs="EPSG:4547")
    added = read(mixed, "a.dat", crs="EPSG:4526", match_zone_prefix=True)
    assert added.points.coordinates[:, 0].tolist() == [38512345.678, 38512400.1, 38512450]
    assert added.notes == ("The zone prefix was added: K03.",)
    removed = read(mixed, "a.dat", crs="EPSG:4547", match_zone_prefix=True).points
    assert removed.coordinates[:, 0] == pytest.approx([512345.678, 512400.1, 512450], abs=1e-8)
    for other_zone in ("EPSG:4527", "EPSG:4548"):
        with pytest.raises(InputError, match="another zone.*K01"):
            read(mixed, "a.dat", crs=other_zone, match_zone_prefix=True)


def test_units_against_the_crs(read):
    with pytest.raises(InputError, match="look like degrees"):
        read(PACKED.split()[0], axis_order="north_east", crs="EPSG:4547")
    for angles in ("auto", "decimal", "packed"):
        with pytest.raises(InputError, match="look like metres"):
            read(joined(table_rows()), crs=4326, angles=angles)
    with pytest.raises(InputError, match="beyond the pole"):
        read(PACKED, axis_order="east_north", angles="packed", crs=4490)
