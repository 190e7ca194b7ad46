import importlib.util
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The repository's root is the package, whatever its folder is called.
if "datumfit" not in sys.modules:
    spec = importlib.util.spec_from_file_location(
        "datumfit", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
    )
    sys.modules["datumfit"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["datumfit"])
