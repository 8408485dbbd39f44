"""Derive the polynomials of the kernels.

python derive_coefficients.py | clang-format --assume-filename=coefficients.hpp > isa/coefficients.hpp
"""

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


def elementary() -> None:
    emit("kExp", "(exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2.", fit(exp_remainder, -0.3466, 0.3466, 2e-17))
    emit("kExpNarrow", "The same for |r| <= log(2) / 32.", fit(exp_remainder, -0.0217, 0.0217, 1e-13))
    emit("kExp2Sixteenths", "2^(j / 16).", (2 ** (mp.mpf(j) / 16) for j in range(16)))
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
    if order == 0:
        return scaled_ndtr(-t) * (t + 4)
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
    comment = "(t + 4) ndtr(-t) exp(t^2 / 2) in (t - 4) / (t + 4), for t >= 0."
    emit("kNormalTail0", comment, fit(partial(normal_tail, 0), -1, 1, 1e-16))
    for k in range(1, 5):
        comment = f"(t + 4)^{k} times derivative {k} of log_ndtr_scaled at -t, likewise."
        emit(f"kNormalTail{k}", comment, fit(partial(normal_tail, k), -1, 1, 2e-16))
    comment = "ndtri(p) / (2 p - 1) in w - 2, for w = -log(4 p (1 - p)) <= 4."
    emit("kNdtriCentre", comment, fit(ndtri_centre, -2, 2))
    comment = "-ndtri(p) / sqrt(t) in log(t) - 4, for t = -log(p) from 5.3 to 745."
    emit("kNdtriTail", comment, fit(ndtri_tail, -2.34, 2.614, 1e-16))


if __name__ == "__main__":
    print("// Written by derive_coefficients.py. Polynomials are in rising powers.\n#pragma once\n")
    print("namespace wilks::kernels::coefficients {\n")
    elementary()
    normal()
    print("}  // namespace wilks::kernels::coefficients")
