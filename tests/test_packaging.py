"""The zip, its metadata and the sample."""

import configparser
import csv
import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path, PurePosixPath

import numpy as np
import pytest
from scipy.spatial import Delaunay
from surveys import columns, read_pairs, read_rows

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="module")
def shipped(plugin_zip):
    """The zip's files, by their path inside the plugin's folder."""
    with zipfile.ZipFile(plugin_zip) as archive:
        return {
            PurePosixPath(name).relative_to("datumfit").as_posix(): archive.read(name)
            for name in archive.namelist()
        }


def read_sample(shipped, name):
    return list(csv.DictReader(io.StringIO(shipped[f"resources/sample/{name}"].decode())))


def test_the_zip_meets_the_plugin_repositorys_rules(plugin_zip, shipped):
    assert plugin_zip.stat().st_size < 25e6
    assert {"__init__.py", "metadata.txt", "LICENSE"} <= shipped.keys()
    unwanted = re.compile(r"^(tests|dist|demo-output)/|(^|/)\.|__pycache__|\.pyc$")
    assert list(filter(unwanted.search, shipped)) == []


def test_the_zip_holds_all_the_code_and_the_manual(shipped):
    wanted = [*ROOT.glob("*.py"), *ROOT.glob("docs/**/*.md")]
    wanted += [*ROOT.glob("core/**/*.py"), *ROOT.glob("ui/**/*.py")]
    assert {path.relative_to(ROOT).as_posix() for path in wanted} <= shipped.keys()


def test_the_metadata_reads_as_qgis_reads_it(plugin_zip, shipped):
    parser = configparser.ConfigParser()
    parser.read_string(shipped["metadata.txt"].decode())
    metadata = dict(parser["general"])  # a bare % fails here

    assert all(metadata[field] for field in ("name", "description", "author", "email"))
    assert plugin_zip.name == f"datumfit-{metadata['version']}.zip"
    assert (metadata["qgisminimumversion"], metadata["qgismaximumversion"]) == ("3.22", "4.99")
    assert metadata["hasprocessingprovider"] == "yes"
    assert metadata["icon"] in shipped
    assert all(name in metadata["about"] for name in ("numpy", "scipy", "pyproj", "matplotlib"))


def test_the_zip_is_the_same_from_any_folder_whatever_lies_around(plugin_zip, tmp_path):
    copy = tmp_path / "my-plugin.1"
    with zipfile.ZipFile(plugin_zip) as archive:
        archive.extractall(tmp_path)
    (tmp_path / "datumfit").rename(copy)
    shutil.copytree(ROOT / ".ci", copy / ".ci")
    for litter in ("core/__pycache__/a.pyc", "docs/.a.md.swp", "demo-output/a.gpkg", "tests/a.py"):
        (copy / litter).parent.mkdir(exist_ok=True)
        (copy / litter).touch()

    subprocess.run([sys.executable, copy / ".ci" / "package.py", copy / "dist"], check=True)

    assert (copy / "dist" / plugin_zip.name).read_bytes() == plugin_zip.read_bytes()


def test_the_sample_positions_are_the_published_ones(shipped):
    _, source, target = read_pairs("finland.csv")
    ykj, etrs = read_sample(shipped, "ykj.csv"), read_sample(shipped, "etrs_tm35fin.csv")

    assert [row["name"] for row in ykj] == [row["name"] for row in etrs]
    np.testing.assert_array_equal(columns(ykj, "x", "y"), source)
    np.testing.assert_array_equal(columns(etrs, "x", "y"), target)


def test_the_sample_heights_are_the_published_ones(shipped):
    known = columns(read_rows("finland_heights.csv"), "x", "y", "source_height", "target_height")
    sample = columns(read_sample(shipped, "heights.csv"), "x", "y", "n60", "n2000")

    np.testing.assert_allclose(sample, known, rtol=0, atol=1e-4)


def test_the_sample_parcels_adjoin_inside_the_control_area(shipped):
    features = json.loads(shipped["resources/sample/parcels.geojson"])["features"]
    rings = [list(map(tuple, feature["geometry"]["coordinates"][0])) for feature in features]
    edges = [{frozenset(edge) for edge in zip(ring, ring[1:])} for ring in rings]
    uses = Counter(edge for parcel in edges for edge in parcel)
    control = Delaunay(columns(read_sample(shipped, "ykj.csv"), "x", "y"))

    assert all(any(uses[edge] == 2 for edge in parcel) for parcel in edges)
    assert (control.find_simplex(np.concatenate(rings)) >= 0).all()
