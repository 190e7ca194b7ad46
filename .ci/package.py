"""Builds the zip for QGIS's "Install from ZIP": python package.py FOLDER."""

from __future__ import annotations

import configparser
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "datumfit"
# The manual goes in because the Help button opens it offline.
CONTENTS = (
    "*.py",
    "*.md",
    "metadata.txt",
    "LICENSE",
    "core/**/*",
    "ui/**/*",
    "resources/**/*",
    "docs/**/*",
)


def shipped_files() -> Iterator[Path]:
    for pattern in CONTENTS:
        for path in ROOT.glob(pattern):
            name = path.relative_to(ROOT)
            hidden = any(part.startswith(".") for part in name.parts)
            if path.is_file() and not hidden and "__pycache__" not in name.parts:
                yield name


def build(folder: Path) -> Path:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    target = folder / f"{PACKAGE}-{metadata['general']['version']}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    partial = target.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w") as archive:
        for name in sorted(shipped_files()):
            # With ZipInfo's fixed date and one mode, the same files give the same bytes.
            entry = zipfile.ZipInfo(f"{PACKAGE}/{name.as_posix()}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, (ROOT / name).read_bytes(), zipfile.ZIP_DEFLATED)
    return partial.replace(target)


if __name__ == "__main__":
    print(build(Path(sys.argv[1])))
