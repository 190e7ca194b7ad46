"""Refusals and interruptions, each in a process of its own."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

pytest.importorskip("resource", reason="needs POSIX limits and signals")

PRELUDE = f"""
import os, resource, signal, sys
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
import conftest, numpy as np
from planted import distorted, noisy_helmert
from datumfit.core import CommonPoints, DatumFitError, fit
"""


def run(code, folder):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    code = """
    small = distorted(20)
    fit(small, "helmert")
    in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + 400_000_000,) * 2)
    for attempt in (
        lambda: CommonPoints.horizontal(*noisy_helmert(100_001, 0)),
        lambda: fit(small, "bp", hidden=10**6),
        lambda: fit(small, "rbf", neurons=10**7),
        lambda: fit(small, "polynomial", degree=500),
    ):
        try:
            attempt()
        except DatumFitError as error:
            print(error)
    """
    finished = run(code, tmp_path)
    causes = ["takes 100,000", "'hidden' must be", "'neurons' must be", "'degree' must be"]
    lines = finished.stdout.splitlines()
    assert len(lines) == len(causes), finished.stderr
    for cause, line in zip(causes, lines):
        assert cause in line


def test_a_process_killed_while_it_writes_spoils_no_model(tmp_path):
    (tmp_path / "model.json").write_text("the old model")
    code = """
    result = fit(distorted(20), "spline")
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # the kernel kills it at the 2,000th byte
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    result.save("model.json")
    """
    assert run(code, tmp_path).returncode < 0
    assert (tmp_path / "model.json").read_text() == "the old model"
