"""Derive the polynomials of the kernels.

python derive_coefficients.py | clang-format --assume-filename=coefficients.hpp > isa/coefficients.hpp
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import mpmath as mp

Real = Any  # mpmath has no types
mp.mp.dps = 80


def fit(function: Callable[[Real], Real], low: Real, high: Real, tolerance: float = 3e-17) -> list[Real]:
    """The shortest Chebyshev series within `tolerance` of the function's least size, in rising powers."""
    count = 48
    middle, radius = (mp.mpf(high) + low) / 2, (mp.mpf(high) - low) / 2
    angles = [mp.pi * (j + 0.5) / count for j in range(count)]
    values = [function(middle + radius * mp.cos(angle)) for angle in angles]
    series = [2 * mp.fdot(values, [mp.cos(k * angle) for angle in angles]) / count for k in range(count)]
    series[0] /= 2
    allowed = tolerance * min(map(abs, values))
    length = next(k for k in range(count - 4) if mp.fsum(series[k:], absolute=True) < allowed)

    powers = [mp.mpf(0)] * length
    current = [mp.mpf(1)] + [mp.mpf(0)] * length
    previous = [-middle / radius, 1 / radius] + [mp.mpf(0)] * (length - 1)
    for weight in series[:length]:
        powers = [total + weight * term for total, term in zip(powers, current, strict=False)]
        terms = zip([0, *current], current, previous, strict=False)
        previous, current = current, [2 * (up - middle * now) / radius - old for up, now, old in terms]
    return powers


def emit(name: str, comment: str, coefficients: Iterable[Real]) -> None:
    numbers = ", ".join(repr(float(c)) for c in coefficients)
    print(f"// {comment}\ninline constexpr double {name}[] = {{{numbers}}};\n")


def exp_remainder(r: Real) -> Real:
    return (mp.expm1(r) - r) / r**2


def atanh_remainder(z: Real) -> Real:
    return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z


def log_step(twentieths: int) -> Real:
    """A double near 1 / (1 + twentieths / 20) whose logarithm is a double too, to within 1/100 ulp."""
    step = 20 / (20 + twentieths)
    while abs(mp.log(step) - float(mp.log(step))) > math.ulp(math.log(step)) / 100:
        step += 2.0**-30
    return mp.mpf(step)


def elementary() -> None:
    emit("kExp", "(exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2.", fit(exp_remainder, -0.3466, 0.3466, 2e-17))
    emit("kExpNarrow", "The same for |r| <= log(2) / 32.", fit(exp_remainder, -0.0217, 0.0217, 1e-13))
    emit("kExp2Sixteenths", "2^(j / 16).", (2 ** (mp.mpf(j) / 16) for j in range(16)))
    steps = [log_step(j) for j in (*range(11), *range(-5, 0))]
    emit("kLogSteps", "Nearly 1 / (1 + j / 20) at index j mod 16, for j from -5 to 10.", steps)
    emit("kLogStepLogs", "Minus their logarithms.", (-mp.log(step) for step in steps))
    narrow = fit(lambda r: (mp.log1p(r) - r) / r**2, -0.0313, 0.0334, 3e-15)
    emit("kLogNarrow", "(log1p(r) - r) / r^2 for -1/32 <= r <= 1/30.", narrow)
    emit("kAtanh", "(2 atanh(s) - 2 s) / s^3 in s^2, for |s| <= 1/5.", fit(atanh_remainder, 0, 0.04, 1e-16))
    wide = fit(lambda z: (atanh_remainder(z) - mp.mpf(2) / 3) / z, 0, 0.25, 1e-15)
    emit("kAtanhWide", "(2 atanh(s) - 2 s - 2 s^3 / 3) / s^5 in s^2, for |s| <= 1/2.", wide)
    sine = fit(lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z, 0, 0.617)
    emit("kSin", "(sin(r) - r) / r^3 in r^2, for |r| <= pi / 4.", sine)
    cosine = fit(lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, 0, 0.617)
    emit("kCos", "(cos(r) - 1) / r^2 in r^2, for |r| <= pi / 4.", cosine)
    parts: list[Real] = []
    for bits in (33, 33, 33, 53):
        parts.append(mp.fadd(mp.pi / 2 - sum(parts), 0, prec=bits))
    emit("kHalfPiParts", "pi / 2 as a sum. All but the last part have 33 bits.", parts)


def scaled_ndtr(x: Real) -> Real:
    return mp.ncdf(x) * mp.exp(x * x / 2)


def normal_tail(order: int, y: Real) -> Real:
    t = 4 * (1 + y) / (1 - y)
    return mp.diff(lambda x: mp.log(scaled_ndtr(x)), -t, order) * (t + 4) ** order


def ndtri_of_log(log_p: Real) -> Real:
    return mp.findroot(lambda x: mp.log(mp.ncdf(x)) - log_p, -mp.sqrt(-log_p))


def ndtri_centre(y: Real) -> Real:
    centred = mp.sqrt(-mp.expm1(-y - 2))
    return mp.sqrt(2) * mp.erfinv(centred) / centred


def ndtri_tail(y: Real) -> Real:
    t = mp.exp(y + 4)
    return -ndtri_of_log(-t) / mp.sqrt(t)


def normal() -> None:
    emit("kErf", "erf(x) / x in x^2, for |x| <= 1.", fit(lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), 0, 1))
    for k in range(1, 5):
        comment = f"(t + 4)^{k} times derivative {k} of log_ndtr_scaled at -t <= 0, in (t - 4) / (t + 4)."
        emit(f"kNormalTail{k}", comment, fit(partial(normal_tail, k), -1, 1, 2e-16))
    comment = "ndtri(p) / (2 p - 1) in w - 2, for w = -log(4 p (1 - p)) <= 4."
    emit("kNdtriCentre", comment, fit(ndtri_centre, -2, 2))
    comment = "-ndtri(p) / sqrt(t) in log(t) - 4, for t = -log(p) from 5.3 to 745."
    emit("kNdtriTail", comment, fit(ndtri_tail, -2.34, 2.614, 1e-16))


def gamma_argument(y: Real) -> Real:
    return 1 / (y + 0.1875) - 1.5


def stirling_error(order: int, y: Real) -> Real:
    x = gamma_argument(y)
    exact = mp.psi(order - 1, x) if order else mp.loggamma(x)
    leading = mp.diff(lambda z: (z - 0.5) * mp.log(z) - z + mp.log(2 * mp.pi) / 2, x, order)
    return (exact - leading) * x ** (order + 1)


def gamma() -> None:
    at_infinity, at_3, at_1 = -0.1875, 1 / mp.mpf(4.5) - 0.1875, 1 / mp.mpf(2.5) - 0.1875
    for k in range(5):
        comment = f"x^{k + 1} times derivative {k} of Stirling's error in 1 / (x + 3/2) - 3/16, for x >= 1."
        emit(f"kStirling{k}", comment, fit(partial(stirling_error, k), at_infinity, at_1, 1e-16))
    root = mp.findroot(mp.digamma, 1.5)
    emit("kDigammaRoot", "The positive root of digamma as a sum.", [root, root - float(root)])

    def emit_near_roots(name: str, formula: str, function: Callable[[Real], Real]) -> None:
        comment = f"{formula} in the same variable, for 1 <= x <= 3."
        emit(name, comment, fit(lambda y: function(gamma_argument(y)), at_3, at_1, 1e-16))

    emit_near_roots(
        "kGammaln", "gammaln(x) / ((x - 1) (x - 2))", lambda x: mp.loggamma(x) / (x - 1) / (x - 2)
    )
    emit_near_roots("kDigamma", "digamma(x) / (x - root)", lambda x: mp.digamma(x) / (x - root))


def exp_moment() -> None:
    comment = "The integral of t^4 exp(x (t - 1)) over [0, 1], for |x| <= 3."
    emit("kExpMoment", comment, fit(lambda x: mp.hyp1f1(1, 6, -x) / 5, -3, 3))


def log_series(series: list[Real]) -> list[Real]:
    """The logarithm of a power series that starts with 1."""
    logs = [mp.mpf(0)]
    for n in range(1, len(series)):
        logs.append(series[n] - mp.fsum(k * logs[k] * series[n - k] for k in range(1, n)) / n)
    return logs


def log_i0e_piece(centre: Real, radius: Real) -> list[Real]:
    """Fits the fourth derivative and integrates it, so that all five orders are accurate."""

    def log_i0e(y: Real) -> Real:
        return mp.log(mp.besseli(0, centre + y)) - centre - y

    fourth = fit(lambda y: mp.diff(log_i0e, y, 4), -radius, radius, 4e-16)
    return [*mp.taylor(log_i0e, 0, 3), *(c / mp.rf(k + 1, 4) for k, c in enumerate(fourth))]


def bessel() -> None:
    rising = [1 / (2**k * mp.factorial(k)) ** 2 for k in range(30)]
    emit("kLogI0Series", "log I0(x) in x^2, for x <= 1.", log_series(rising))
    for low, high in ((1, 3), (3, 7), (7, 14), (14, 28)):
        centre = mp.mpf(low + high) / 2
        comment = f"log I0(x) - x in x - {float(centre)}, for {low} <= x <= {high}."
        emit(f"kLogI0eFrom{low}", comment, log_i0e_piece(centre, high - centre))
    falling = [mp.rf(0.5, k) ** 2 / (2**k * mp.factorial(k)) for k in range(30)]
    emit("kLogI0eAsymptotic", "log I0(x) - x + log(2 pi x) / 2 in 1 / x, for x >= 28.", log_series(falling))


if __name__ == "__main__":
    print("// Written by derive_coefficients.py. Polynomials are in rising powers.\n#pragma once\n")
    print("namespace wilks::kernels::coefficients {\n")
    elementary()
    normal()
    gamma()
    exp_moment()
    bessel()
    print("}  // namespace wilks::kernels::coefficients")
