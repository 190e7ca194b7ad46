"""The `run` script's own logic, with a stand-in for micromamba so that nothing is downloaded."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# Makes an environment whose Python answers as a QGIS build does, then exits as it is told.
MICROMAMBA = """#!/bin/sh
echo "$@" >> "$HOME/calls"
prefix=$XDG_CACHE_HOME/datumfit/conda
[ -e "$prefix" ] && exit 9
mkdir -p "$prefix/bin"
printf '#!/bin/sh\\necho 34400 "$0"\\n' > "$prefix/bin/python"
chmod +x "$prefix/bin/python"
exit "$INSTALL_STATUS"
"""


@pytest.fixture
def run(tmp_path):
    home = tmp_path / "a home"
    (home / "bin").mkdir(parents=True)
    (home / "bin" / "micromamba").write_text(MICROMAMBA)
    (home / "bin" / "micromamba").chmod(0o755)
    base = {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / "cache"),
        "PATH": f"{home / 'bin'}{os.pathsep}{os.defpath}",
        "DATUMFIT_QGIS": "conda",
        "INSTALL_STATUS": "0",
    }

    def run(*arguments, **variables):
        command, environment = [ROOT / "run", *arguments], {**base, **variables}
        return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)

    run.installs = lambda: (home / "calls").read_text().splitlines()
    return run


def test_qgis_is_installed_once_from_conda_forge_alone_and_announced(run):
    first, second = run("python"), run("python")

    assert (first.returncode, second.returncode) == (0, 0)
    assert "qgis=3.44" in first.stderr
    (install,) = run.installs()
    assert "--override-channels --channel conda-forge qgis=3.44" in install


def test_an_interrupted_install_is_started_afresh(run):
    assert run("python", INSTALL_STATUS="130").returncode != 0
    assert run("python").returncode == 0
    assert len(run.installs()) == 2


def test_mistakes_are_named(run):
    command, build = run("tset"), run("python", DATUMFIT_QGIS="flatpak")

    assert command.returncode != 0
    assert '"tset"' in command.stderr
    assert build.returncode != 0
    assert "system or conda" in build.stderr
