"""The same points as people save them, and files that must not be misread."""

import random
import zipfile

import numpy as np
import pytest
from point_files import NAMES, POINTS, joined, save_xlsx, table_rows

from datumfit.core.errors import CancelledError, DatumFitError, InputError, SettingError
from datumfit.core.pointfiles import options
from datumfit.core.pointfiles.reading import read_points
from datumfit.core.progress import Progress
from datumfit.core.systems import System


def respelled(rows, spell):
    return [[spell(cell) if cell[:1] in "49" else cell for cell in row] for row in rows]


def grouped(group, mark):
    return lambda cell: f"{float(cell):,.3f}".translate({44: group, 46: mark})


def commas(rows):
    return respelled(rows, lambda cell: cell.replace(".", ","))


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


VARIANTS = {
    "clean": joined,
    **{
        f"separator {separator!r}": lambda rows, separator=separator: joined(rows, separator)
        for separator in (";", "\t", "|", " ", "   ", ", ", " ; ", "，")
    },
    "CRLF": lambda rows: joined(rows, end="\r\n"),
    "CR": lambda rows: joined(rows, end="\r"),
    "BOM": lambda rows: "\ufeff" + joined(rows),
    "DOS end": lambda rows: joined(rows) + "\x1a",
    "empty rows": lambda rows: "\n" + joined(rows, end="\n \n,,,\n"),
    "empty last column": lambda rows: joined(rows, end=",\n"),
    "titles": lambda rows: "Job 12, 2024\nScale,0.9996\n\n" + joined(rows),
    "titles and spaces": lambda rows: "Job 12 2024\nZone 38\n" + joined(rows, " "),
    "sep line": lambda rows: "sep=;\n" + joined(rows, ";"),
    "total": lambda rows: joined(rows) + "Total,1461654.724,13264296.536,2736.117\n",
    "signature": lambda rows: joined(rows) + "Checked by,the office\n# 3 points\n",
    "quoted": lambda rows: joined(quoted(rows)),
    "quoted and spaces": lambda rows: joined(quoted(rows), " "),
    "decimal commas": lambda rows: joined(commas(rows), ";"),
    "decimal commas and spaces": lambda rows: joined(commas(rows), " "),
    "decimal commas in quotes": lambda rows: joined(quoted(commas(rows))),
    "thousands commas": lambda rows: joined(quoted(respelled(rows, grouped(",", ".")))),
    "thousands points": lambda rows: joined(respelled(rows, grouped(".", ",")), ";"),
    "thousands spaces": lambda rows: joined(respelled(rows, grouped("\u00a0", ",")), ";"),
    "exponents": lambda rows: joined(respelled(rows, lambda cell: f"{float(cell):.9E}")),
    "full width": lambda rows: joined(respelled(rows, lambda cell: cell.replace("4", "４"))),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("headings", [("name", "east", "north", "height"), ()])
def test_the_same_points(read, variant, headings):
    points = read(VARIANTS[variant](table_rows(headings)), axis_order="east_north").points
    assert (points.names, points.coordinates.tolist()) == (NAMES, POINTS)


@pytest.mark.parametrize(
    "headings",
    [
        "NAME,EASTING,NORTHING,ELEVATION",
        "Point ID, E (m) , N (m),Z",
        "点号,东坐标,北坐标,高程",
        "点名,东(m),北(m),高\n",
        "Punkt,Rechtswert,Hochwert,Höhe",
        "name,Y(E),X(N),H\n,m,m,m",
    ],
)
def test_headings_that_tell_the_order(read, headings):
    points = read(f"{headings}\n{joined(table_rows(()))}").points
    assert (points.names, points.coordinates.tolist()) == (NAMES, POINTS)


def test_columns_in_any_order(read):
    points = read(joined(row[::-1] for row in table_rows())).points
    assert (points.names, points.coordinates.tolist()) == (NAMES, POINTS)


def test_utf_16_is_a_choice(read, asks):
    for encoding in ("UTF-16", "UTF-16-LE"):
        assert asks("name,e,n\nA,1.5,2.5".encode(encoding)) == "encoding"
        assert read(joined(table_rows()).encode(encoding), encoding=encoding).points.names == NAMES
    for wrong in ("klingon", "hex", ""):
        with pytest.raises(SettingError, match="not an encoding"):
            read("", encoding=wrong)


def test_thousands_or_decimals(read, asks):
    text = "name;east;north\nA;487,241;421,535\n"
    assert asks(text) == "decimal_mark"
    assert read(text, decimal_mark="comma").points.coordinates[0, 0] == 487.241
    assert read(text, decimal_mark="point").points.coordinates[0, 0] == 487241
    text = "name;east;north\nA;487.241;4.421.535\n"
    assert asks(text) == "decimal_mark"
    assert read(text, decimal_mark="comma").points.coordinates[0, :2].tolist() == [487241, 4421535]


def test_every_row_is_accounted_for(read):
    text = (
        "Job\nname,e,n,z\nA,1.5,2.5,3\nB,NULL,2.5,3\nC,1.5,2.5,\nname,e,n,z\nA,3.5,4.5,1\n,5,6,1\n"
    )
    file = read(text)
    assert file.points.names == ["A", "C", "A", ""]
    assert file.notes == (
        "Not read as points: line 1 (Job), line 6 (name e n z).",
        "No name on line 8.",
        "A name is used more than once: A (line 3), A (line 7).",
        "Left out, for want of a coordinate: B.",
        "No height: C.",
    )


@pytest.mark.parametrize(
    "line, cause",
    [
        ("X,48724O.5,4421535.4,1", "Line 5, column 2 .east.: '48724O.5' is not a number"),
        ("X,487240.5,#REF!,1", "Line 5, column 3"),
        ("X,inf,4421535.4,1", "not a number"),
        ("X,1_000.5,4421535.4,1", "not a number"),
        ("X,3.85123E+07,4421535.4,1", "lost its last digits"),
        ("X,487.240.500,4421535.4,1", "more than one decimal mark"),
        ("X,487240,5,4421535,41", "Line 5 has 5 cells under 4 headings"),
        ('"X,487240.5,4421535.4,1\nY,487240.5,4421535.4,1', "quotation mark on line 5"),
    ],
)
def test_a_bad_row_is_named(read, line, cause):
    with pytest.raises(InputError, match=cause):
        read(joined(table_rows()) + line)


@pytest.mark.parametrize(
    "text",
    [
        "101,4421350,125,487210,554,912,310",
        "101 4421350.1 487210.5 912.3 CP\nBM 1 4421350.125 487210.554 912.310 CP",
        "101 4 421 350.125 487 210.554 912.310",
        "name,n,e,z,code\nP1,4421535,402,487241,870",
    ],
)
def test_split_names_and_numbers_shift_nothing(asks, text):
    assert asks(text, form="pnezd") == "decimal_mark"


def test_headings_of_two_words_between_spaces_are_not_trusted(read, asks):
    text = "Point No North East Height\n1 4421350.125 487210.554 912.310\n"
    assert asks(text) == "axis_order"
    assert read(text, axis_order="north_east").points.coordinates[0, 0] == 487210.554


@pytest.mark.parametrize(
    "text", ["1000 2000 30\n", "1.1,487210.554,4421350.125\n", "1,101,1000.5,2000.5\n"]
)
def test_a_name_or_a_coordinate(asks, text):
    assert asks(text, axis_order="east_north") == "columns"


def test_points_without_names_are_numbered(read):
    for text in ("1000.5 2000.5 30.5\n", "1000 2000\n"):
        points = read(text, axis_order="east_north").points
        assert points.names == ["1"] and int(points.coordinates[0, 1]) == 2000


def test_a_first_point_with_no_values_is_no_heading(read):
    file = read("A,n/a,n/a\nB,1000.5,2000.5\n", axis_order="east_north")
    assert file.notes == ("Not read as points: line 1 (A n/a n/a).",)


def test_a_form_against_the_headings_is_refused(read):
    with pytest.raises(InputError, match="not those of PNEZD"):
        read(joined(table_rows()), form="pnezd")


def test_files_with_no_points(read, tmp_path):
    for text in ("", "\n\n", "name,east,north\n"):
        with pytest.raises(InputError, match="no row with two coordinates"):
            read(text)
    with pytest.raises(InputError, match="There is no file"):
        read_points(tmp_path)


def test_limits(read, tmp_path):
    with open(tmp_path / "big.csv", "wb") as file:
        file.truncate(options.MOST_BYTES + 1)
    with pytest.raises(InputError, match="may have 100 MB"):
        read_points(tmp_path / "big.csv")
    for text, cause in (
        ("1,2\n" * 1_001_000, "over 1,000,000 rows"),
        ("1.5," * 300, "256 columns"),
        ("1" * 30_000, "Line 1 has over"),
    ):
        with pytest.raises(InputError, match=cause):
            read(text)


def test_a_damaged_spreadsheet_gives_no_points(read, tmp_path):
    pytest.importorskip("osgeo")
    with pytest.raises(InputError, match="can't be read as a spreadsheet"):
        read(joined(table_rows()), "text.xlsx")
    whole = zipfile.ZipFile(save_xlsx(tmp_path / "whole.xlsx", Points=table_rows()))
    with whole, zipfile.ZipFile(tmp_path / "cut.xlsx", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -80 if name == "xl/s1.xml" else None])
    with pytest.raises(InputError, match="can't be read as a spreadsheet"):
        read_points(tmp_path / "cut.xlsx")


def test_reading_can_be_cancelled(tmp_path):
    (tmp_path / "a.csv").write_bytes(joined(table_rows()).encode())
    with pytest.raises(CancelledError):
        read_points(tmp_path / "a.csv", progress=Progress(cancelled=lambda: True))


SEEDS = [
    *(spell(table_rows(h)) for spell in VARIANTS.values() for h in ((), ("No", "X", "Y", "Z"))),
    "K01,,38512345.678,3378901.234,45.120\nK02,A,38512400.100,3378950.200,\n",
    "A,30°31'25.4321\"N,114°07'43.8765\"E\nB,30.3125,114.0743\n",
    "mapX,mapY,sourceX,sourceY,enable\n1.5,2.5,3.5,4.5,1\n5,6,7,8,0\n",
    "点名,原X,原Y,新X,新Y\nA,1.5,2.5,3.5,4.5\n",
]
DEGREES, ZONED = System.of(4326), System.of(4526)
PIECES = [*",;\t \n\"'.-+eE019°#NW²٣\0", "1e99", "nan", "name", "x", "y", "lat", "9" * 40, "#CRS:"]


def fuzz(read, seed, rounds):
    draw, accepted = random.Random(seed), 0
    for _ in range(rounds):
        text = draw.choice(SEEDS)
        for _ in range(draw.randint(1, 3)):
            at = draw.randint(0, len(text))
            text = text[:at] + draw.choice(PIECES) + text[at + draw.choice([0, 0, 1, 5, 60]) :]
        roles = draw.sample(options.COLUMN_ROLES, draw.choice([0, 0, 0, 0, 1, 3]))
        chosen = {
            "form": draw.choice(("auto",) * 6 + options.FORMS),
            "axis_order": draw.choice(("east_north",) * 4 + options.AXIS_ORDERS),
            "angles": draw.choice(("auto",) * 4 + options.ANGLES),
            "decimal_mark": draw.choice(("auto",) * 4 + options.DECIMAL_MARKS),
            "crs": draw.choice([None, None, None, None, DEGREES, ZONED]),
            "match_zone_prefix": draw.random() < 0.3,
            "columns": {role: draw.randint(0, 5) for role in roles},
        }
        try:
            file = read(text, draw.choice(["a.csv", "a.dat"]), **chosen)
        except DatumFitError:
            continue
        except Exception as error:
            pytest.fail(f"{error!r} for {text!r} with {dict(chosen, crs=bool(chosen['crs']))}")
        accepted += 1
        for points in filter(None, (file.points, file.target)):
            assert len(points.names) == len(points.codes) == len(points.coordinates) > 0
            assert np.isfinite(points.coordinates[:, :2]).all()
            assert not np.isinf(points.coordinates).any()
    return accepted


def test_any_text_gives_points_or_a_message(read):
    assert fuzz(read, seed=1, rounds=2000) > 100
