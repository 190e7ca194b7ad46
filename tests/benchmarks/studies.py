"""Runs the five studies on real points, and prints the tables of docs/studies.md.

./run python tests/benchmarks/studies.py [STUDY...]
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from study_points import central_colorado, southern_finland  # noqa: E402
from surveys import columns, read_rows  # noqa: E402

from datumfit.core import CommonPoints  # noqa: E402
from datumfit.core.studies.run import run_study  # noqa: E402


def north_carolina(count):
    """From NAD27 to NAD83, among the points that the agency accepted."""
    table = [row for row in read_rows("north_carolina.csv") if row["agency_rejected"] == "0"]
    values = columns(table, "source_x", "source_y", "target_x", "target_y")
    values = values[np.random.RandomState(0).permutation(len(values))[:count]]
    return CommonPoints.horizontal(values[:, :2], values[:, 2:], 4267, 4269)


# The points, their number, how many of them are check points, and how many draws are made.
CASES = {
    "normalizers": (southern_finland, 94, 20, 20),
    "differences": (southern_finland, 90, 77, 20),
    "trainers": (central_colorado, 19, 7, 10),
    "rbf_search": (central_colorado, 64, 20, 20),
    "cnn": (north_carolina, 3000, 1000, 3),
}


def print_medians(tables):
    """As Markdown: each cell's median over the draws, and how often each row was the best."""
    first = tables[0]
    cells = np.array([[row[1:] for row in table.rows] for table in tables], dtype=float)
    check = [column.label for column in first.columns[1:]].index("Check RMSE")
    wins = np.bincount(cells[:, :, check].argmin(axis=1), minlength=len(first.rows))
    lines = [[column.heading for column in first.columns] + ["Best in"]]
    lines.append(["---"] + ["--:"] * len(first.columns))
    for row, medians, count in zip(first.rows, np.median(cells, axis=0), wins):
        texts = [column.text(cell) for column, cell in zip(first.columns[1:], medians)]
        lines.append([row[0], *texts, f"{count} of {len(tables)}"])
    print("\n".join(f"| {' | '.join(line)} |" for line in lines))


def main(studies):
    for study in studies:
        source, count, checks, draws = CASES[study]
        points = source(count)
        results = [
            run_study(study, points, check_share=checks / count, seed=s) for s in range(draws)
        ]
        print(f"\n## {results[0].title}\n")
        print_medians([result.tables[0] for result in results])
        print("\nThe first draw:", results[0].finding, *results[0].notes, sep="\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or CASES)
