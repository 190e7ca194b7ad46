"""The networks' catalogue entries. Standard library only: QGIS reads these at start-up."""

from __future__ import annotations

from ..settings import Method, Setting

NORMALIZERS = {
    "isotropic": "Isotropic (one scale for both axes)",
    "maximize": "Maximize",
    "min_max": "Min-max",
    "z_score": "Z-score",
    "median": "Median",
    "median_mad": "Median-MAD",
    "mean_mad": "Mean-MAD",
    "statistical_column": "Statistical column",
    "tanh": "Tanh",
}

TRAINERS = {
    "gradient_descent": "Gradient descent",
    "momentum": "Momentum",
    "adaptive_rate": "Adaptive rate",
    "rprop": "Resilient propagation",
    "conjugate_gradient": "Conjugate gradient",
    "bfgs": "Quasi-Newton (BFGS)",
    "lbfgs": "L-BFGS",
    "levenberg_marquardt": "Levenberg-Marquardt",
    "bayesian": "Bayesian regularisation",
}

_NORMALIZING = (
    Setting(
        "normalizer",
        "Normaliser",
        "How inputs and outputs are scaled. Only the isotropic one keeps distances true in every "
        "direction.",
        "choice",
        "isotropic",
        choices=NORMALIZERS,
    ),
    Setting(
        "range_low",
        "Min-max range from",
        "What the min-max normaliser makes of the smallest value.",
        "number",
        -1.0,
        -1,
        1,
    ),
    Setting(
        "range_high",
        "Min-max range to",
        "What the min-max normaliser makes of the largest value.",
        "number",
        1.0,
        -1,
        1,
    ),
)
_SPREAD = Setting(
    "spread",
    "Spread",
    "The distance at which a neuron's response falls to a half. Chosen by validation unless set.",
    "number",
    minimum=0.001,
    maximum=1e8,
    unit="m",
)

_GOAL = Setting(
    "goal",
    "Error goal",
    "Training stops once the RMS error at the fit points is this small. 0 sets no goal.",
    "number",
    0.0,
    0,
    1e6,
    unit="m",
)
_EPOCHS = Setting(
    "epochs",
    "Most epochs",
    "The most passes over the points. Unless set, it suits the trainer and the number of points.",
    "integer",
    minimum=1,
    maximum=100_000,
)
MOST_NEURONS = 500
MOST_SPREADS = 500
_RBF = (
    _SPREAD,
    Setting(
        "neurons",
        "Neurons",
        "How many Gaussian units the network has. Chosen by cross-validation unless set.",
        "integer",
        minimum=1,
        maximum=MOST_NEURONS,
    ),
    Setting(
        "least_neurons",
        "Fewest neurons to try",
        "Where the search over the number of neurons starts.",
        "integer",
        1,
        1,
        MOST_NEURONS,
    ),
    Setting(
        "most_neurons",
        "Most neurons to try",
        "Where the search over the number of neurons ends. More take longer and fit finer detail.",
        "integer",
        150,
        1,
        MOST_NEURONS,
    ),
    Setting(
        "spread_step",
        "Spread step",
        "Try every multiple of this spread, up to twice the width of the area. Unless set, eight "
        "spreads are tried, each a fixed ratio wider than the last.",
        "number",
        minimum=0.001,
        maximum=1e8,
        unit="m",
    ),
    Setting(
        "ridge",
        "Ridge",
        "A penalty on large output weights, which keeps wide neurons from swinging between points.",
        "number",
        1e-4,
        1e-10,
        100,
    ),
    _GOAL,
)
_BP = (
    Setting(
        "trainer",
        "Trainer",
        "The algorithm that adjusts the weights. The Bayesian one also finds how smooth to be.",
        "choice",
        "bayesian",
        choices=TRAINERS,
    ),
    Setting(
        "hidden",
        "Hidden units",
        "The size of the hidden layer. Chosen by validation unless set.",
        "integer",
        minimum=1,
        maximum=100,
    ),
    Setting(
        "activation",
        "Activation",
        "The hidden units' response. Tanh is the sigmoid centred on zero, and trains faster.",
        "choice",
        "tanh",
        choices={"tanh": "Tanh", "sigmoid": "Sigmoid"},
    ),
    Setting(
        "restarts",
        "Restarts",
        "How many networks are trained from different starting weights. The model is their mean.",
        "integer",
        5,
        1,
        50,
    ),
    _EPOCHS,
    _GOAL,
    Setting(
        "decay",
        "Weight decay",
        "A penalty on large weights, which smooths the surface. The Bayesian trainer sets its own.",
        "number",
        0.01,
        0,
        1000,
    ),
    Setting(
        "use_height",
        "Use the source height",
        "Give the network the source height as a third input. The target height is never an input.",
        "flag",
        False,
    ),
)
_CNN = (
    Setting(
        "optimizer",
        "Descent",
        "How each batch of points moves the weights. Adam gets further in the same time.",
        "choice",
        "adam",
        choices={"adam": "Adam", "sgd": "Plain stochastic gradient descent"},
    ),
    _EPOCHS,
    _GOAL,
    Setting(
        "resume",
        "Resume from",
        "A saved CNN model of the same area, whose weights training starts from.",
        "file",
    ),
)

GRNN = Method(
    "grnn",
    "GRNN (general regression network)",
    "A mean of the common points' residuals, weighted by distance. It needs no training and "
    "never overshoots.",
    "network",
    "networks.grnn:learn",
    (*_NORMALIZING, _SPREAD),
    least_points=3,
    most_ranked_points=20_000,
)
RBF = Method(
    "rbf",
    "RBF (radial basis network)",
    "Gaussian bumps, added one at a time where they help most. Every pair of spread and number "
    "of neurons is cross-validated.",
    "network",
    "networks.rbf:learn",
    (*_NORMALIZING, *_RBF),
    least_points=4,
    most_ranked_points=10_000,
    ranking_settings={"most_neurons": 60},
)
BP = Method(
    "bp",
    "BP (back-propagation network)",
    "A perceptron with one hidden layer, averaged over several starts. It suits smooth, broad "
    "distortion.",
    "network",
    "networks.bp:learn",
    (*_NORMALIZING, *_BP),
    least_points=4,
    most_ranked_points=10_000,
    ranking_settings={"hidden": 16, "restarts": 3, "epochs": 50},
    folds=5,
)
CNN = Method(
    "cnn",
    "CNN (convolutional network)",
    "Each position is drawn as a 28 × 28 image for a convolutional network. It is slow to train "
    "and to apply, so it runs on request only.",
    "network",
    "networks.cnn:learn",
    (*_NORMALIZING, *_CNN),
    least_points=4,
    most_ranked_points=0,
    folds=3,
)

METHODS: tuple[Method, ...] = (GRNN, RBF, BP, CNN)
