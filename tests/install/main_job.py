"""The main job as a script would do it with the installed package. Prints what it found."""

import importlib.util
import json
from importlib.metadata import version
from importlib.resources import files

import numpy as np

import datumfit
from datumfit.core import CommonPoints, fit, load_model


def read_sample(name):
    path = files("datumfit") / "resources" / "sample" / name
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2))


source, target = read_sample("ykj.csv"), read_sample("etrs_tm35fin.csv")
used = np.arange(len(source)) % 4 == 0
points = CommonPoints.horizontal(
    source[used], target[used], source_crs="EPSG:2393", target_crs="EPSG:3067"
)
fit(points, "auto").model.save("model.json")
errors = load_model("model.json").transform(source[~used]) - target[~used]

found = {
    "rmse": float(np.sqrt(np.mean(np.sum(errors**2, axis=1)))),
    "package": datumfit.__file__,
    "version": version("datumfit"),
    "has_qgis": importlib.util.find_spec("qgis") is not None,
}
print(json.dumps(found))
