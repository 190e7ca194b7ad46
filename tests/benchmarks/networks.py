"""The networks beside their peers on Finnish points, over a Helmert trend.

Run by itself, it prints the networks' check errors for docs/networks.md, and needs no peer.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

sys.path.insert(1, str(Path(__file__).resolve().parents[1]))

from measuring import Comparison, timed  # noqa: E402
from network_samples import learned  # noqa: E402
from real_points import Draw, finland  # noqa: E402

from datumfit.core import fit  # noqa: E402
from datumfit.core.networks.entries import BP, GRNN, RBF  # noqa: E402
from datumfit.core.networks.normalized import TrainingSet  # noqa: E402

DRAWS = 3
PEER_STEPS = 2000
LADDER = sorted({round(each) for each in np.geomspace(2, PEER_STEPS, 32)})


def grnn_search():
    """The peer tries as many spreads as we do, over the same range, in five folds for each axis."""
    from pyGRNN import GRNN as PEER
    from sklearn.model_selection import GridSearchCV, KFold

    def row(count):
        draw = Draw(count)
        ours, result = timed(lambda: learned(GRNN, draw.samples))
        spreads = result.traces["spreads"] / 1.1774 / np.sqrt(draw.samples.inputs.var(axis=0).sum())
        search = GridSearchCV(
            PEER(calibration="None"),
            {"sigma": list(np.geomspace(spreads[0], spreads[-1], len(spreads)))},
            scoring="neg_mean_squared_error",
            cv=KFold(5, shuffle=True, random_state=0),
        )
        inputs = draw.scaled(draw.samples.inputs)
        with np.errstate():  # the peer changes numpy's error handling
            theirs, _ = timed(lambda: [search.fit(inputs, y) for y in draw.samples.values.T])
        work = f"GRNN spread search, {count} points"
        return Comparison(work, "pyGRNN, grid search", ours, theirs, 10)

    return [row(74), row(500)]


def _peer_network(draw, steps):
    from sklearn.neural_network import MLPRegressor

    settings = {"activation": "tanh", "solver": "lbfgs", "max_iter": steps, "random_state": 0}
    peer, values = MLPRegressor(hidden_layer_sizes=(20,), **settings), draw.samples.values
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it has not converged
        peer.fit(draw.scaled(draw.samples.inputs), values / values.std())
    return lambda positions: peer.predict(draw.scaled(positions)) * values.std()


def _our_network(draw, steps):
    return learned(BP, draw.samples, hidden=20, restarts=1, epochs=steps).surface.predict


def _mean_error(train, draws, steps):
    return np.mean([draw.error(train(draw, steps)(draw.probes)) for draw in draws])


def _seconds_to_reach(wanted, train, draws):
    """With the fewest steps on the ladder that bring the mean check error down to `wanted`."""
    steps = next((each for each in LADDER if _mean_error(train, draws, each) <= wanted), None)
    if steps is None:
        return np.inf
    return timed(lambda: [train(draw, steps) for draw in draws])[0] / len(draws)


def bp_training():
    """One network of 20 tanh units each, to the error that the peer has when L-BFGS ends.

    Ours stops as soon as it has that error. The peer is timed to its end, and also stopped so.
    """
    for count, goal in ((74, 20), (500, 4)):
        draws = [Draw(count, seed) for seed in range(DRAWS)]
        to_its_end, wanted = timed(
            partial(_mean_error, _peer_network, draws, PEER_STEPS), most_runs=2
        )
        ours = _seconds_to_reach(wanted, _our_network, draws)
        stopped = _seconds_to_reach(wanted, _peer_network, draws)
        work = f"BP to a check RMSE of {wanted:.3f} m, {count} points"
        yield Comparison(work, "scikit-learn's MLP, run to its end", ours, to_its_end / DRAWS, goal)
        yield Comparison(work, "the same, stopped at that error", ours, stopped, goal)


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
        ours, result = timed(lambda: learned(RBF, samples, **settings))
        training = TrainingSet.of(samples, RBF.own_settings({}))
        grid = result.traces["spreads"], result.traces["neurons"]
        theirs, _ = timed(lambda: _refit_every_pair(training, *grid))
        work = (
            f"RBF search, {name} of {len(grid[0])} spreads × {len(grid[1])} sizes, {count} points"
        )
        return Comparison(work, "a refit for each pair", ours, theirs, 10)

    paper = {"spread_step": 50_000, "least_neurons": 2, "most_neurons": 10}
    return [row("the paper's grid", 44, **paper), row("the default grid", 74)]


def print_accuracy():
    """The table of docs/networks.md: the mean check RMSE over six draws, at the defaults."""
    for method in ("helmert", "grnn", "rbf", "bp", "cnn"):
        fits = ([fit(finland(count, seed), method) for seed in range(6)] for count in (74, 500))
        means = (np.mean([each.parts[0].check_error.rmse for each in draws]) for draws in fits)
        print(f"| `{method}` |", *(f"{mean:.3f} |" for mean in means), flush=True)


BENCHMARKS = (grnn_search, bp_training, rbf_search)

if __name__ == "__main__":
    print_accuracy()
