"""Loads the checkout as `datumfit` and finds QGIS's programs. Imports no QGIS until asked."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

# The repository's root is the package, whatever its folder is called.
if "datumfit" not in sys.modules:
    spec = importlib.util.spec_from_file_location(
        "datumfit", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
    )
    sys.modules["datumfit"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["datumfit"])

# The install checks download packages and suit any build, so they run only when named.
collect_ignore = ["install"]
if importlib.util.find_spec("qgis") is None:
    collect_ignore.append("ui")


def program_of_this_build(*names):
    """The first of `names` that is installed with the QGIS that the tests import."""
    qgis = pytest.importorskip("qgis")
    for prefix in Path(qgis.__file__).parents:
        for name in names:
            if (prefix / "bin" / name).is_file():
                return str(prefix / "bin" / name)
    pytest.fail(f"{names[-1]} is not installed beside {qgis.__file__}")


@pytest.fixture(scope="session")
def qgis_program():
    """The path of the QGIS application."""
    return program_of_this_build("qgis")


@pytest.fixture(scope="session")
def qgis_process_program():
    """The path of qgis_process. Debian's wrapper adds an option that its own program rejects."""
    return program_of_this_build("qgis_process.bin", "qgis_process")


@pytest.fixture(scope="session")
def virtual_display():
    """A running Xvfb, as the environment variables that send a Qt program to it."""
    if shutil.which("Xvfb") is None:
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            number = int(server.stdout.readline())
            yield {"DISPLAY": f":{number}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def plugin_zip(tmp_path_factory):
    """The zip that `./run package` builds from the working tree."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / ".ci" / "package.py", folder], check=True)
    (archive,) = folder.glob("*.zip")
    return archive


@pytest.fixture(scope="session")
def toolbox(qgis_app, qgis_processing):
    """`toolbox("fitheight", INPUT=...)` runs one of our algorithms and gives its outputs."""
    import processing
    from qgis.core import QgsApplication

    from datumfit.ui.toolbox.provider import Provider

    def run(name, context=None, feedback=None, **parameters):
        registry = QgsApplication.processingRegistry()
        if registry.providerById("datumfit") is None:
            providers.append(Provider())
            registry.addProvider(providers[-1])
        return processing.run(f"datumfit:{name}", parameters, context=context, feedback=feedback)

    providers = []
    return run
