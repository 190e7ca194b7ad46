"""Measures whether `auto` keeps to Helmert on noise, names blunders, and states its error truly."""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from planted import noisy_helmert  # noqa: E402
from surveys import check_mask, columns, data_file, read_pairs, read_rows  # noqa: E402

from datumfit.core import CommonPoints, fit  # noqa: E402


def on_noise(draws=60):
    for count in (8, 12, 20, 40, 100):
        surveys = (noisy_helmert(count, 1000 * count + seed) for seed in range(draws))
        parts = [fit(CommonPoints.horizontal(*survey)).parts[0] for survey in surveys]
        helmert = np.mean([part.method == "helmert" for part in parts])
        flagged = np.mean([len(part.suspects) for part in parts]) / count
        print(f"Helmert and noise, {count} points: helmert {helmert:.0%}, flagged {flagged:.2%}")


def one_blunder_in_six(draws=300):
    named = []
    for seed in range(draws):
        source, target = noisy_helmert(6, seed)
        target[0] += 0.5 * np.array([np.cos(seed), np.sin(seed)])
        named.append(fit(CommonPoints.horizontal(source, target), "helmert").blunders == ["1"])
    print(f"One blunder of 50 sigma in 6 points: it alone is left out in {np.mean(named):.1%}")


def stated_error(name, make, count, fit_points, **settings):
    errors = []
    for seed in range(80):
        (part,) = fit(make(check_mask(count, fit_points, seed)), **settings).parts
        errors.append((part.cross_validated_error.rmse, part.check_error.rmse))
    first, every = (np.divide(*np.mean(errors[:draws], axis=0)) for draws in (10, 80))
    print(f"{name}: cross-validated over check RMSE {every:.2f}; first 10 draws {first:.2f}")


def stated_height_error(name, file, crs, **settings):
    table = columns(read_rows(file), "x", "y", "source_height", "target_height")

    def make(check):
        return CommonPoints.height(table[:, :2], *table[:, 2:].T, crs, check=check)

    stated_error(name, make, len(table), 44, **settings)


if __name__ == "__main__":
    on_noise()
    one_blunder_in_six()
    _, source, target = read_pairs("finland.csv")
    stated_error(
        "Finland, 74",
        lambda check: CommonPoints.horizontal(source, target, 2393, 3067, check=check),
        len(source),
        74,
    )
    stated_height_error("Finnish heights, 44", "finland_heights.csv", 2393)
    geoid = data_file("colorado_egm2008.tif")
    stated_height_error("Colorado on EGM2008, 44", "colorado_geoid.csv", 4326, geoid=geoid)
