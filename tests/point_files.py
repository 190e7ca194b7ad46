"""Point files for the tests."""

import zipfile
from xml.sax.saxutils import escape

NAMES = ["007", "P.2", "Köşe"]
POINTS = [
    [487241.87, 4421535.402, 912.31],
    [487310.554, 4421350.125, 915.042],
    [487102.3, 4421411.009, 908.765],
]


def table_rows(headings=("name", "east", "north", "height")):
    """The three points, as text under these headings."""
    rows = [[name, *(f"{value:.3f}" for value in point)] for name, point in zip(NAMES, POINTS)]
    return [list(headings), *rows] if headings else rows


def joined(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def save_xlsx(path, **sheets):
    """As Excel stores cells: text as text, and numbers with seventeen digits."""

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{place}"><v>{value:.17g}</v></c>'

    def row(number, values):
        cells = (cell(f"{letter}{number}", value) for letter, value in zip("ABCDEFGH", values))
        return f'<row r="{number}">{"".join(cells)}</row>' if values else ""

    schemas = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
    listed = links = ""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        for n, (name, rows) in enumerate(sheets.items(), 1):
            listed += f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>'
            links += f'<Relationship Id="r{n}" Type="{schemas}/worksheet" Target="s{n}.xml"/>'
            data = "".join(row(number, values) for number, values in enumerate(rows, 1))
            book.writestr(f"xl/s{n}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>")
        book.writestr("[Content_Types].xml", f'<Types><Override ContentType="{kind}"/></Types>')
        book.writestr("xl/workbook.xml", f"<workbook><sheets>{listed}</sheets></workbook>")
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
    return path


def save_ods(path, rows):
    """As LibreOffice stores cells: a number's value, and beside it the rounded text on show."""

    def cell(value):
        kind = 'office:value-type="string"'
        if not isinstance(value, str):
            kind, value = f'office:value-type="float" office:value="{value!r}"', f"{value:.1f}"
        return f"<table:table-cell {kind}><text:p>{escape(value)}</text:p></table:table-cell>"

    body = "".join(
        f"<table:table-row>{''.join(map(cell, row)) or '<table:table-cell/>'}</table:table-row>"
        for row in rows
    )
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr(
            "content.xml",
            "<office:document-content><office:body><office:spreadsheet>"
            f'<table:table table:name="Points">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path
