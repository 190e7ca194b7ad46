"""The plugin in processes of its own: the QGIS application, qgis_process and a bare Python."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from qgis.core import Qgis, QgsVectorLayer
from scipy.interpolate import LinearNDInterpolator

from datumfit.core import load_model

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
SAMPLE = ROOT / "resources" / "sample"

# A new profile would ask the network for news and for plugin updates.
OFFLINE = """
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
httpsfeedqgisorg\\disabled=true
[app]
plugin_installer\\checkOnStart=false
[plugins]
automatically-check-for-updates=false
"""


def new_profile(folder, settings=""):
    profile = folder / "profiles" / "default"
    (profile / "QGIS").mkdir(parents=True)
    (profile / "QGIS" / f"QGIS{Qgis.QGIS_VERSION_INT // 10000}.ini").write_text(OFFLINE + settings)
    return profile


def run(command, folder, **variables):
    """Outside the checkout, and unable to import it unless PYTHONPATH is given."""
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    kept = os.pathsep.join(path for path in paths if path and not Path(path, "datumfit").exists())
    environment = {**os.environ, "PYTHONPATH": kept, "QGIS_CUSTOM_CONFIG_PATH": folder, **variables}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout


def vertices(path):
    layer = QgsVectorLayer(str(path))
    features = layer.getFeatures()
    return np.array([(v.x(), v.y()) for each in features for v in each.geometry().vertices()])


def by_triangles(ykj):
    """As Finland's official transformation works, and with none of our code."""
    source, target = (
        np.loadtxt(SAMPLE / name, delimiter=",", skiprows=1, usecols=(1, 2))
        for name in ("ykj.csv", "etrs_tm35fin.csv")
    )
    return LinearNDInterpolator(source, target)(ykj)


@pytest.fixture
def python(tmp_path):
    (tmp_path / "path").mkdir()
    (tmp_path / "path" / "datumfit").symlink_to(ROOT)
    paths = os.pathsep.join([str(tmp_path / "path"), str(ROOT / "tests"), *filter(None, sys.path)])
    return lambda *arguments: run([sys.executable, *arguments], tmp_path, PYTHONPATH=paths)


def test_qgis_installs_the_zip_and_does_the_main_job_by_its_buttons(
    qgis_program, virtual_display, plugin_zip, tmp_path
):
    new_profile(tmp_path)
    command = [qgis_program, "--profiles-path", tmp_path, "--nologo", "--noversioncheck"]
    command += ["--code", HERE / "main_job_by_buttons.py"]

    run(command, tmp_path, DATUMFIT_ZIP=plugin_zip, DATUMFIT_OUTPUT=tmp_path, **virtual_display)

    outcome = json.loads((tmp_path / "outcome.json").read_text())
    assert not outcome["errors"], "\n".join(outcome["errors"])
    assert outcome["preview"] == "684 common points."
    assert outcome["size"][0] <= 1366
    assert outcome["size"][1] <= 700
    assert outcome["error"] < 0.08
    assert outcome["error"] == outcome["error_after_reopening"] == outcome["error_after_reloading"]
    assert outcome["broken_layers"] == outcome["left_behind"] == []
    assert not outcome["changed_by_opening"]
    assert all("transformed" in name for name in outcome["temporary"])  # it is in the temp folder
    assert outcome["transformed"] == "1 of 1 layers transformed and added to the project."
    moved = QgsVectorLayer(outcome["parcels"])
    assert (moved.crs().authid(), moved.featureCount()) == ("EPSG:3067", 40)
    misses = vertices(outcome["parcels"]) - by_triangles(vertices(SAMPLE / "parcels.geojson"))
    assert np.hypot(*misses.T).max() < 0.15


@pytest.mark.parametrize("route", ["zip", "clone"])
def test_qgis_process_fits_and_transforms(route, qgis_process_program, plugin_zip, tmp_path):
    profile = new_profile(tmp_path, "[PythonPlugins]\ndatumfit=true\n")
    if route == "zip":
        with zipfile.ZipFile(plugin_zip) as archive:
            archive.extractall(profile / "python" / "plugins")
    elif (ROOT / ".git").exists():
        run(["git", "clone", ROOT.as_uri(), profile / "python" / "plugins" / "datumfit"], tmp_path)
    else:
        pytest.skip("this folder is not a git checkout")
    sample = profile / "python" / "plugins" / "datumfit" / "resources" / "sample"
    model, moved = tmp_path / "model.json", tmp_path / "moved.gpkg"

    def process(name, **parameters):
        values = [f"{key}={value}" for key, value in parameters.items()]
        return run([qgis_process_program, "run", f"datumfit:{name}", "--", *values], tmp_path)

    fields = {
        f"{side}_{key}": field
        for side in ("SOURCE", "TARGET")
        for key, field in (("ID", "name"), ("X", "x"), ("Y", "y"))
    }
    log = process(
        "fithorizontal",
        SOURCE=sample / "ykj.csv",
        TARGET=sample / "etrs_tm35fin.csv",
        SOURCE_CRS="EPSG:2393",
        TARGET_CRS="EPSG:3067",
        METHOD="grnn",
        MODEL=model,
        RESIDUALS=tmp_path / "residuals.gpkg",
        METRICS=tmp_path / "metrics.csv",
        REPORT=tmp_path / "report.pdf",
        **fields,
    )
    process("transformvector", INPUT=sample / "parcels.geojson", MODEL=model, OUTPUT=moved)

    before, after = vertices(sample / "parcels.geojson"), vertices(moved)
    assert "at a new point" in log
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    assert load_model(model).method == "grnn"
    np.testing.assert_array_equal(after, load_model(model).transform(before))


def test_twenty_background_fits_from_degrees_crash_nothing(python, tmp_path):
    errors = python(HERE / "twenty_fits.py", tmp_path / "model.json").split()

    assert len(errors) == 40
    assert len(set(errors)) == 1


START_UP = """
import sys
from unittest.mock import Mock
from qgis.core import QgsApplication
from qgis.PyQt.QtWidgets import QMainWindow
application = QgsApplication([], True)
application.initQgis()
window, before = QMainWindow(), set(sys.modules)
sys.modules.update(dict.fromkeys(sys.argv[1:]))
import datumfit
plugin = datumfit.classFactory(Mock(mainWindow=lambda: window))
plugin.initGui()
plugin._project_read()
loaded = set(sys.modules) - before - set(sys.argv)
print(sorted({"numpy", "scipy", "pyproj", "matplotlib"} & loaded))
if sys.argv[1:]:
    plugin.actions["fit"].trigger()
    print(plugin.dialogs[0].text())
    print(plugin.provider.algorithm("fitheight").canExecute())
plugin.unload()
application.exitQgis()
"""


def test_start_up_imports_no_heavy_package(python):
    assert python("-c", START_UP).strip() == "[]"


def test_without_scipy_and_pyproj_it_loads_and_says_how_to_get_them(python):
    printed = python("-c", START_UP, "scipy", "pyproj")

    assert "apt install python3-scipy python3-pyproj" in printed
    assert '(False, "DatumFit needs' in printed


def test_the_demo_prints_the_ranking_and_writes_a_project_that_opens(python, tmp_path):
    from qgis.core import QgsProject

    from datumfit.ui.dock.stored import project_has_fit

    printed, project = python("-m", "datumfit.ui.demo", tmp_path / "a demo"), QgsProject()

    assert project.read(str(tmp_path / "a demo" / "datumfit-demo.qgz"))
    counts = {layer.name(): layer.featureCount() for layer in project.mapLayers().values()}
    assert "Helmert (four parameters)" in printed
    assert (counts["Residuals"], counts["Parcels (TM35FIN)"]) == (684, 40)
    assert all(layer.isValid() for layer in project.mapLayers().values())
    assert project_has_fit(project)
