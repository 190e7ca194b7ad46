"""Times the networks beside their peers on Finnish points, over a Helmert trend.

Each of BENCHMARKS returns rows of (work, peer, our seconds, peer seconds, goal), where the goal is
how many times faster we mean to be. Seconds are processor time. It needs scikit-learn and pyGRNN.

With the argument `accuracy` it prints the networks' check errors instead, and needs no peer.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from network_samples import learned, samples_of  # noqa: E402
from surveys import check_mask  # noqa: E402

from datumfit.core import CommonPoints, fit  # noqa: E402
from datumfit.core.networks.entries import BP, GRNN, RBF  # noqa: E402
from datumfit.core.networks.normalized import TrainingSet  # noqa: E402

SAMPLE = Path(__file__).resolve().parents[2] / "resources" / "sample"
DRAWS = 3


def timed(work, repeats=1):
    """The least seconds of several runs, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return min(seconds), result


def finland(fit_points, seed=0):
    source, target = (
        np.loadtxt(SAMPLE / name, delimiter=",", skiprows=1, usecols=(1, 2))
        for name in ("ykj.csv", "etrs_tm35fin.csv")
    )
    check = check_mask(len(source), fit_points, seed)
    return CommonPoints.horizontal(source, target, 2393, 3067, check=check)


class Draw:
    """What a Helmert leaves at the fit and the check points."""

    def __init__(self, fit_points, seed=0):
        points = finland(fit_points, seed)
        residuals = fit(points, "helmert", screen=False).parts[0].residuals
        check = np.array(points.roles) == "check"
        self.samples = samples_of(points.source[~check], residuals[~check])
        self.probes, self.known = points.source[check], residuals[check]

    def scaled(self, positions):
        inputs = self.samples.inputs
        return (positions - inputs.mean(axis=0)) / np.sqrt(inputs.var(axis=0).sum())

    def error(self, predicted):
        return np.sqrt(np.square(self.known - predicted).sum(axis=1).mean())


def grnn_search():
    """The peer tries as many spreads as we do, over the same range, in five folds for each axis."""
    from pyGRNN import GRNN as PEER
    from sklearn.model_selection import GridSearchCV, KFold

    def row(count):
        draw = Draw(count)
        ours, result = timed(lambda: learned(GRNN, draw.samples), 5)
        spreads = result.traces["spreads"] / 1.1774 / np.sqrt(draw.samples.inputs.var(axis=0).sum())
        search = GridSearchCV(
            PEER(calibration="None"),
            {"sigma": list(np.geomspace(spreads[0], spreads[-1], len(spreads)))},
            scoring="neg_mean_squared_error",
            cv=KFold(5, shuffle=True, random_state=0),
        )
        inputs = draw.scaled(draw.samples.inputs)
        with np.errstate():  # the peer changes numpy's error handling
            theirs, _ = timed(lambda: [search.fit(inputs, y) for y in draw.samples.values.T], 2)
        return f"GRNN spread search, {count} points", "pyGRNN, grid search", ours, theirs, 10

    return [row(74), row(500)]


def bp_training():
    """One network of 20 tanh units each. Ours gets the fewest epochs, in fives, at which its mean
    check error over the draws is no higher than the peer's after at most 2,000 L-BFGS steps.
    """
    from sklearn.neural_network import MLPRegressor

    def theirs(draw):
        inputs, values = draw.scaled(draw.samples.inputs), draw.samples.values
        peer = MLPRegressor(
            hidden_layer_sizes=(20,),
            activation="tanh",
            solver="lbfgs",
            max_iter=2000,
            random_state=0,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that it has not converged
            seconds, _ = timed(lambda: peer.fit(inputs, values / values.std()))
        return seconds, draw.error(peer.predict(draw.scaled(draw.probes)) * values.std())

    def ours(draw, epochs):
        settings = {"hidden": 20, "restarts": 1, "epochs": epochs}
        seconds, result = timed(lambda: learned(BP, draw.samples, **settings), 3)
        return seconds, draw.error(result.surface.predict(draw.probes))

    def row(count, goal):
        draws = [Draw(count, seed) for seed in range(DRAWS)]
        peer_seconds, wanted = np.mean([theirs(draw) for draw in draws], axis=0)
        for epochs in range(5, 205, 5):
            seconds, error = np.mean([ours(draw, epochs) for draw in draws], axis=0)
            if error <= wanted:
                break
        else:
            seconds = np.inf
        work = f"BP to a check RMSE of {wanted:.3f} m, {count} points"
        return work, "scikit-learn's MLP", seconds, peer_seconds, goal

    return [row(74, 20), row(500, 4)]


def _grown_from_nothing(units, values, neurons):
    """Orthogonal least squares by Gram-Schmidt: the chosen columns and their weights, bias last."""
    left, wanted, chosen = units - units.mean(axis=0), values - values.mean(axis=0), []
    for _ in range(neurons):
        sizes = np.square(left).sum(axis=0) + 1e-12
        removed = np.square(wanted.T @ left).sum(axis=0) / sizes
        removed[chosen] = -1
        chosen.append(removed.argmax())
        direction = left[:, chosen[-1]] / np.sqrt(sizes[chosen[-1]])
        left = left - np.outer(direction, direction @ left)
    design = np.column_stack([units[:, chosen], np.ones(len(units))])
    return chosen, np.linalg.lstsq(design, values, rcond=None)[0]


def _refit_every_pair(training, spreads, counts):
    inputs, values, folds = training.samples.inputs, training.samples.values, training.folds(10)
    squares, errors = cdist(inputs, inputs, "sqeuclidean"), np.zeros((len(spreads), len(counts)))
    for index, spread in enumerate(spreads):
        units = 0.5 ** (squares / spread**2)
        for out in (folds == fold for fold in range(10)):
            inner, outer = units[~out][:, ~out], units[out][:, ~out]
            for column, neurons in enumerate(counts):
                chosen, weights = _grown_from_nothing(inner, values[~out], neurons)
                misses = outer[:, chosen] @ weights[:-1] + weights[-1] - values[out]
                errors[index, column] += np.square(misses).sum()
    return errors


def rbf_search():
    """The same spreads, neuron counts and ten folds, with a network grown anew for every pair."""

    def row(name, count, **settings):
        samples = Draw(count).samples
        ours, result = timed(lambda: learned(RBF, samples, **settings), 5)
        training = TrainingSet.of(samples, RBF.own_settings({}))
        grid = result.traces["spreads"], result.traces["neurons"]
        theirs, _ = timed(lambda: _refit_every_pair(training, *grid))
        work = (
            f"RBF search, {name} of {len(grid[0])} spreads × {len(grid[1])} sizes, {count} points"
        )
        return work, "a refit for each pair", ours, theirs, 10

    paper = {"spread_step": 50_000, "least_neurons": 2, "most_neurons": 10}
    return [row("the paper's grid", 44, **paper), row("the default grid", 74)]


def time_limits():
    """Whole fits, cross-validation included. The peer's place is taken by the time allowed."""
    many, few = finland(500), finland(100)
    cnn, result = timed(lambda: fit(many, "cnn"))
    error = result.parts[0].check_error.rmse
    auto, _ = timed(lambda: fit(few), 2)
    return [
        (f"CNN to a check RMSE of {error:.3f} m, 500 points", "a limit of 30 s", cnn, 30.0, 1),
        ("Automatic fit with its ranking, 100 points", "a limit of 3 s", auto, 3.0, 1),
    ]


def print_accuracy():
    """The table of docs/networks.md: the mean check RMSE over six draws, at the defaults."""
    for method in ("helmert", "grnn", "rbf", "bp", "cnn"):
        fits = ([fit(finland(count, seed), method) for seed in range(6)] for count in (74, 500))
        means = (np.mean([each.parts[0].check_error.rmse for each in draws]) for draws in fits)
        print(f"| `{method}` |", *(f"{mean:.3f} |" for mean in means), flush=True)


BENCHMARKS = (grnn_search, bp_training, rbf_search, time_limits)


def print_speed():
    for benchmark in BENCHMARKS:
        for work, peer, ours, theirs, goal in benchmark():
            ratio = f"{theirs / ours:.1f} × (goal {goal} ×)"
            print(f"{work}: {ours:.4f} s; {peer}: {theirs:.3f} s; {ratio}", flush=True)


if __name__ == "__main__":
    (print_accuracy if sys.argv[1:] == ["accuracy"] else print_speed)()
