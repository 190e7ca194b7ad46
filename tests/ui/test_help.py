"""The offline manual."""

import pytest
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QImage, QTextDocument

from datumfit.ui import help as manual


@pytest.fixture
def browser(qgis_app, tmp_path, monkeypatch):
    (tmp_path / "images").mkdir()
    picture = QImage(1366, 768, QImage.Format.Format_RGB32)
    picture.fill(0)
    picture.save(str(tmp_path / "images" / "wide.png"))
    index = "# Manual σ₀\n\n[On](other.md#the-geoids-sign)\n\n![Wide](images/wide.png)\n"
    (tmp_path / "index.md").write_text(index, encoding="utf-8")
    filler = "Text.\n\n" * 200
    (tmp_path / "other.md").write_text(f"# Other\n\n{filler}## The geoid's sign\n\n{filler}")
    monkeypatch.setattr(manual, "DOCS", tmp_path)
    yield manual.open_help().browser
    manual.close_help()


def test_a_page_shows_with_its_image_fitted_to_the_window(browser):
    image = browser.document().resource(
        QTextDocument.ResourceType.ImageResource, QUrl("images/wide.png")
    )

    assert browser.toPlainText().startswith("Manual σ₀")
    assert image is not None
    assert 400 < browser.document().size().height() < 768
    assert browser.horizontalScrollBar().maximum() == 0


def test_a_link_leads_to_its_heading_and_back(browser):
    browser.anchorClicked.emit(QUrl("other.md#the-geoids-sign"))
    bar = browser.verticalScrollBar()

    assert browser.toPlainText().startswith("Other")
    assert 0.4 < bar.value() / bar.maximum() < 0.6

    browser.backward()
    assert browser.toPlainText().startswith("Manual")
