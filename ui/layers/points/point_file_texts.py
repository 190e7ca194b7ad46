"""The labels and help that the point files' dialogs and algorithms share."""

from __future__ import annotations

from ...translation import tr

ENCODINGS = (
    "UTF-8",
    "GBK",
    "Big5",
    "Shift_JIS",
    "Windows-1250",
    "Windows-1251",
    "Windows-1252",
    "Windows-1254",
    "UTF-16",
)

Texts = dict[str, tuple[str, str]]  # by option: its label and its help


def point_file_filter() -> str:
    endings = "*.csv *.txt *.dat *.tsv *.pnt *.xyz *.ncn *.points *.xlsx *.xlsm *.xls *.ods"
    return f"{tr('Point files')} ({endings} {endings.upper()});;{tr('All files')} (*)"


def role_labels() -> dict[str, str]:
    return {
        "name": tr("Name"),
        "code": tr("Code"),
        "east": tr("East"),
        "north": tr("North"),
        "height": tr("Height"),
        "target_east": tr("Target east"),
        "target_north": tr("Target north"),
        "target_height": tr("Target height"),
    }


def reading_texts() -> Texts:
    return {
        "file": (tr("Point file"), tr("Text, a spreadsheet or Georeferencer points. Only read.")),
        "form": (
            tr("Form"),
            tr(
                "CASS is name, code, east, north, height. PNEZD is name, north, east, height, "
                "description, and PENZD has east first. Auto goes by the headings or the values."
            ),
        ),
        "axis_order": (
            tr("Axis order"),
            tr(
                "Which coordinate comes first in a row. Needed where there are no headings, or "
                "they are X and Y: in many countries X is north."
            ),
        ),
        "angles": (
            tr("Angle notation"),
            tr(
                "For a geographic CRS. Packed, 30.3125 is 30°31′25″. Angles that are written with "
                "their signs need no choice."
            ),
        ),
        "crs": (tr("CRS"), tr("The system that the coordinates are in. None for a local grid.")),
        "target_crs": (
            tr("Target CRS"),
            tr("For a table with two systems: the second's. A Georeferencer file names its own."),
        ),
        "encoding": (
            tr("Encoding"),
            tr("How a text file stores its letters, such as UTF-8, GBK or Windows-1254."),
        ),
        "separator": (tr("Separator"), tr("What stands between the cells of a text file.")),
        "decimal_mark": (
            tr("Decimal mark"),
            tr("Needed only where the file leaves open whether 1,234 has decimals or thousands."),
        ),
        "sheet": (tr("Sheet"), tr("Of a spreadsheet. By default the first that holds points.")),
        "skip_lines": (
            tr("Lines to skip"),
            tr("Titles are found without this. Use it where one is taken for a point."),
        ),
        "match_zone_prefix": (
            tr("Match zone prefixes to the CRS"),
            tr(
                "Adds or removes the zone number in front of eastings, as the CRS has it. "
                "The number of another zone is refused."
            ),
        ),
    }


def writing_texts() -> Texts:
    return {
        "layer": (tr("Points"), tr("They are written in the layer's own CRS.")),
        "name": (tr("Name field"), tr("Without one, the points are numbered.")),
        "code": (tr("Code field"), tr("The point's code or description.")),
        "height": (tr("Height field, if not Z"), tr("Without one, the height is the point's Z.")),
        "form": (
            tr("Form"),
            tr(
                "CASS is name, code, east, north, height. PNEZD is name, north, east, height, "
                "description, and PENZD has east first. CSV has headings and holds any name."
            ),
        ),
        "axis_order": (
            tr("Axis order"),
            tr("For CASS and CSV: which coordinate comes first. By default east."),
        ),
        "zone_prefix": (
            tr("Zone prefix"),
            tr("The zone number in front of a Gauss-Krüger easting, as 38 in 38512345.678."),
        ),
        "zone": (tr("Zone"), tr("The number to add. It must be that of the CRS's zone.")),
        "decimals": (tr("Decimals"), tr("Of metres or feet. Angles get six more.")),
        "angles": (
            tr("Angle notation"),
            tr("For a geographic CRS. Packed, 30°31′25″ is 30.3125."),
        ),
        "encoding": (tr("Encoding"), tr("CASS expects GBK where names are Chinese.")),
        "file": (tr("Point file"), tr("An old file is replaced only by a finished one.")),
    }
