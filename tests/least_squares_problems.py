"""Problems of Moré, Garbow and Hillstrom (1981): residuals, the usual start, and the least sum of squares."""

import numpy as np

# A log-likelihood has a unit: gains below 1e-6 count as none. The two problems whose whole valley is
# shallower than that are given residuals with a small standard deviation.
DEVIATION = 1e-4


def rosenbrock(x):
    return np.concatenate([10 * (x[1::2] - x[::2] ** 2), 1 - x[::2]])


def freudenstein_roth(x):
    a, b = x
    return np.array([a - 13 + ((5 - b) * b - 2) * b, a - 29 + ((b + 1) * b - 14) * b])


def powell_badly_scaled(x):
    return np.array([1e4 * x[0] * x[1] - 1, np.exp(-x).sum() - 1.0001]) / DEVIATION


def brown_badly_scaled(x):
    return np.array([x[0] - 1e6, x[1] - 2e-6, x[0] * x[1] - 2])


def beale(x):
    return np.array([1.5, 2.25, 2.625]) - x[0] * (1 - np.cumprod([x[1]] * 3))


def jennrich_sampson(x):
    i = np.arange(1, 11)
    return 2 + 2 * i - np.exp(i * x[0]) - np.exp(i * x[1])


def helical_valley(x):
    turn = np.arctan(x[1] / x[0]) / (2 * np.pi) + 0.5 * (x[0].real < 0)
    return np.array([10 * (x[2] - 10 * turn), 10 * (np.sqrt(x[0] ** 2 + x[1] ** 2) - 1), x[2]])


def box(x):
    t = np.arange(1, 11) / 10
    return np.exp(-t * x[0]) - np.exp(-t * x[1]) - x[2] * (np.exp(-t) - np.exp(-10 * t))


def wood(x):
    a, b, c, d = x
    root = np.sqrt(10)
    return np.array(
        [10 * (b - a * a), 1 - a, 3 * root * (d - c * c), 1 - c, root * (b + d - 2), (b - d) / root]
    )


def brown_dennis(x):
    t = np.arange(1, 21) / 5
    return (x[0] + t * x[1] - np.exp(t)) ** 2 + (x[2] + x[3] * np.sin(t) - np.cos(t)) ** 2


def watson(x):
    powers = (np.arange(1, 30)[:, None] / 29) ** np.arange(len(x))
    slope = powers[:, :-1] @ (np.arange(1, len(x)) * x[1:])
    return np.append(slope - (powers @ x) ** 2 - 1, [x[0], x[1] - x[0] ** 2 - 1])


def penalty(x):
    return np.append(np.sqrt(1e-5) * (x - 1), x @ x - 0.25) / DEVIATION


def variably_dimensioned(x):
    total = np.arange(1, len(x) + 1) @ (x - 1)
    return np.append(x - 1, [total, total**2])


def broyden_tridiagonal(x):
    padded = np.pad(x, 1)
    return (3 - 2 * x) * x - padded[:-2] - 2 * padded[2:] + 1


PROBLEMS = {
    "rosenbrock": (rosenbrock, [-1.2, 1], 0),
    "freudenstein_roth": (freudenstein_roth, [0.5, -2], 48.9842),  # the local minimum below the start
    "powell_badly_scaled": (powell_badly_scaled, [0, 1], 0),
    "brown_badly_scaled": (brown_badly_scaled, [1, 1], 0),
    "beale": (beale, [1, 1], 0),
    "jennrich_sampson": (jennrich_sampson, [0.3, 0.4], 124.362),
    "helical_valley": (helical_valley, [-1, 0, 0], 0),
    "box": (box, [0, 10, 20], 0),
    "wood": (wood, [-3, -1, -3, -1], 0),
    "brown_dennis": (brown_dennis, [25, 5, -5, -1], 85822.2),
    "watson": (watson, [0] * 6, 2.28767e-3),
    "extended_rosenbrock": (rosenbrock, [-1.2, 1] * 5, 0),
    "penalty": (penalty, [1, 2, 3, 4], 2.24997e-5 / DEVIATION**2),
    "variably_dimensioned": (variably_dimensioned, 1 - np.arange(1, 11) / 10, 0),
    "broyden_tridiagonal": (broyden_tridiagonal, [-1] * 10, 0),
}


def as_loglik(residuals):
    """Minus the sum of squares, and its gradient by complex steps."""

    def loglik(x):
        return -np.sum(residuals(x) ** 2)

    def gradient(x):
        return np.array([loglik(x + 1e-100j * unit).imag * 1e100 for unit in np.eye(len(x))])

    return loglik, gradient
