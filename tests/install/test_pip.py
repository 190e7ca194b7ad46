"""`pip install` into a plain venv with no QGIS. Run with `./run test tests/install`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def python(tmp_path):
    """Runs the Python of a new venv, outside the checkout and with none of QGIS's variables."""
    of_qgis = ("PYTHON", "PROJ_", "GDAL_", "QGIS_", "CONDA_")
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(of_qgis)
    }
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], env=environment, check=True)

    def run(*arguments):
        command = [tmp_path / "venv" / "bin" / "python", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    return run


def built_wheel(python, folder):
    python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    return wheel


def git_url(python, folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this folder is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("route", [built_wheel, git_url])
def test_the_installed_package_does_the_main_job(route, python, tmp_path):
    python("-m", "pip", "install", route(python, tmp_path))

    found = json.loads(python(Path(__file__).with_name("main_job.py")))

    assert Path(found["package"]).is_relative_to(tmp_path / "venv")
    assert not found["has_qgis"]
    assert f"\nversion={found['version']}\n" in (ROOT / "metadata.txt").read_text(encoding="utf-8")
    # A Helmert alone leaves more than a metre at these points.
    assert found["rmse"] < 0.3
