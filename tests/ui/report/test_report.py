import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import planted
import pytest
from qgis.PyQt.QtCore import QEventLoop

from datumfit.core import CommonPoints, DatumFitError, fit, proj
from datumfit.core.progress import Progress
from datumfit.core.tables import Column, Table
from datumfit.ui import charts
from datumfit.ui.report.blocks import Heading, Paragraph
from datumfit.ui.report.pages import HEIGHT, WIDTH, Text, pages_of
from datumfit.ui.report.report import write_report
from datumfit.ui.tasks import Task

ODD_NAMES = ["<b>", "=1+1", "控制点", "<script>x</script>", "a&amp;b"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = "\n".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts += [text] * bool(text.strip())

    @property
    def images(self):
        return [attributes for tag, attributes in self.tags if tag == "img"]


@pytest.fixture(scope="module")
def result(qgis_app):
    source, target = planted.noisy_helmert(150, 3)
    target[0] += [3, 4]
    points = CommonPoints.horizontal(
        source,
        target,
        "EPSG:32633",
        "EPSG:25833",
        ids=[*ODD_NAMES, *(f"P{n}" for n in range(145))],
        check=np.arange(150) >= 140,
        notes=["Only in the source: <i>, Q9."],
    )
    return fit(points, "helmert", seed=42)


@pytest.fixture
def no_charts(monkeypatch):
    monkeypatch.setattr(charts, "can_draw", lambda: False)


def pdf_pages(path):
    if shutil.which("pdftotext") is None:
        pytest.skip("pdftotext is not installed")
    command = ["pdftotext", "-layout", path, "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode().split("\f")[:-1]


def test_the_html_holds_the_whole_proof_and_needs_no_other_file(result, tmp_path):
    write_report(result, tmp_path / "r.html", 0.05, "Lot <7>")
    page, part = Page(tmp_path / "r.html"), result.parts[0]
    errors = part.fit_error, part.cross_validated_error, part.check_error
    start = page.texts.index("RMSE (m)")
    assert {f"{error.rmse:.4f}" for error in errors} <= set(page.texts[start : start + 5])
    for wanted in ("EPSG:32633", "EPSG:25833", "Pass: ", "anticlockwise", "<i>, Q9", "DatumFit 1."):
        assert wanted in page.text
    assert page.texts[page.texts.index("Seed") + 1] == "42"
    assert f"{result.points.target[77, 1]:.4f}" in page.texts
    assert {"Lot <7>", *ODD_NAMES} <= set(page.texts)
    assert not {"b", "i", "script", "link", "a"} & {tag for tag, _ in page.tags}
    assert len(page.images) > 1
    assert all(image["src"].startswith("data:image/png") for image in page.images)
    (pipeline,) = (text for text in page.texts if text.startswith("+proj="))
    source = result.points.source
    np.testing.assert_allclose(
        proj.run(pipeline, source), result.model.transform(source), rtol=0, atol=1e-5
    )


def test_without_matplotlib_only_the_charts_are_absent(result, tmp_path, no_charts):
    write_report(result, tmp_path / "r.HTM", 0.01)
    page = Page(tmp_path / "r.HTM")
    assert [image["alt"] for image in page.images] == ["Map of the residuals"]
    assert "Fail: " in page.text and "Charts" not in page.text
    misses = np.hypot(
        *np.vstack([result.parts[0].cross_validated, result.parts[0].residuals[140:]]).T
    )
    assert page.texts.count("exceeded") == (misses > 0.01).sum()


def test_the_pdf_numbers_its_pages_and_repeats_headers(result, tmp_path, no_charts):
    write_report(result, tmp_path / "r.pdf")
    pages = pdf_pages(tmp_path / "r.pdf")
    for number, page in enumerate(pages, 1):
        assert re.search(rf"Page\s+{number}\s+of\s+{len(pages)}", page)
        if re.search(r"P\d+ +(fit|check) ", page):
            assert re.search(r"Name +Role +dE", page)
    rows = re.findall(r"^ *(\S+) +(?:fit|check|blunder) +-?\d", "".join(pages), re.MULTILINE)
    # Whether the Chinese name can be read back depends on the fonts installed.
    assert [name for name in rows if name.isascii()] == [
        n for n in result.points.ids if n.isascii()
    ]


def test_nothing_runs_off_a_page_and_no_heading_is_stranded(result):
    table = Table("", (Column("Name"), Column("Size", "m")), [["W" * 400, 1.0], ["a\nb", 2.0]] * 20)
    blocks = [
        block
        for count in range(15)
        for block in (Paragraph("word " * 37 * count), Heading("Heading"), table)
    ]
    for page in pages_of(blocks, Progress()):
        texts = [step for _, strip in page for step in strip.steps if isinstance(step, Text)]
        assert page[-1][0] + page[-1][1].height <= HEIGHT
        assert max(text.x + text.face.width(text.text) for text in texts) <= WIDTH + 0.1
        assert texts[-1].text not in ("Heading", "Size (m)")


@pytest.mark.parametrize(
    ("points", "method"),
    [
        (planted.heights(25), "spline"),
        (planted.spatial(12, source_crs="EPSG:32633", target_crs="EPSG:25833"), "affine"),
        (planted.spatial(12, source_crs="EPSG:32633", target_crs="EPSG:25833"), "bursa_wolf"),
        (planted.distorted(2), "helmert"),
        (planted.heights(1), "constant"),
    ],
)
def test_every_job_has_a_report(qgis_app, tmp_path, no_charts, points, method):
    result = fit(points, method)
    write_report(result, tmp_path / "r.html", 0.02)
    text = Page(tmp_path / "r.html").text
    assert not re.search(r"\b(nan|inf|None)\b(?! (found|were))", text)
    for part in result.parts:
        assert all(f"d{axis} (m)" in text for axis in part.axes)
        assert all(parameter.label in text for parameter in part.parameters)
    assert ("Not proven" in text) == (len(points) < 3)


@pytest.mark.parametrize("folder", ["/home/ann/secret/", "C:\\Users\\ann\\secret\\"])
def test_no_path_leaks(result, tmp_path, no_charts, folder):
    model = replace(result.model, settings={"resume": f"{folder}old.json"})
    write_report(replace(result, model=model), tmp_path / "r.html")
    text = Page(tmp_path / "r.html").text
    assert "old.json" in text and "secret" not in text and tmp_path.name not in text


def test_a_failed_or_cancelled_report_spoils_no_old_one(result, tmp_path, no_charts):
    old, shares = tmp_path / "r.pdf", [0]
    old.write_text("old")
    for path, more, cause in (
        (tmp_path / "r.docx", {}, "ends in .html or .pdf"),
        (tmp_path / "none" / "r.pdf", {}, "Can't write"),
        (old, {"tolerance": -1}, "positive"),
        (old, {"progress": Progress(shares.append, lambda: shares[-1] > 0.7)}, "Cancelled"),
    ):
        with pytest.raises(DatumFitError, match=cause):
            write_report(result, path, **more)
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


def test_reports_are_written_in_tasks_side_by_side(result, tmp_path):
    loop, ends = QEventLoop(), []

    def ended(outcome):
        ends.append(outcome)
        if len(ends) == 3:
            loop.quit()

    for number in range(3):
        path = tmp_path / f"{number}.pdf"
        Task("", lambda progress, path=path: write_report(result, path), ended, ended).start()
    loop.exec()
    assert ends == [None] * 3
    assert all(path.read_bytes().startswith(b"%PDF") for path in tmp_path.iterdir())
