#!/usr/bin/env python3
"""Prints minimax polynomials, by the Remez exchange, and constants in several parts.

scripts/fit_coefficients.py | build/bin/hlsc fmt - >stdlib/math_coefficients.hls
"""

import itertools
import math
import struct
from collections.abc import Callable, Iterable
from decimal import Decimal, getcontext
from typing import NamedTuple

getcontext().prec = 450  # enough for the digits of 2 / pi; the fits use fewer
ONE = Decimal(1)
Curve = Callable[[Decimal], Decimal]


def series(ratio: Callable[[int], Decimal]) -> Decimal:
    """The sum that starts at 1, and whose term k is the one before times ratio(k)."""
    total = term = ONE
    for k in itertools.count(1):
        term *= ratio(k)
        if total + term == total:
            break
        total += term
    return total


# An odd function f is given as f(v) / v, and an even one as f(v), both in terms of z = v * v.
def sin(z: Decimal) -> Decimal:
    return series(lambda k: -z / (2 * k * (2 * k + 1)))


def cos(z: Decimal) -> Decimal:
    return series(lambda k: -z / (2 * k * (2 * k - 1)))


def atan(z: Decimal) -> Decimal:
    return series(lambda k: 2 * k * z / ((2 * k + 1) * (1 + z))) / (1 + z)


def asin(z: Decimal) -> Decimal:
    return series(lambda k: z * (2 * k - 1) ** 2 / (2 * k * (2 * k + 1)))


def erf(z: Decimal) -> Decimal:
    return 2 / ROOT_PI * (-z).exp() * series(lambda k: 2 * z / (2 * k + 1))


def erfc(v: Decimal) -> Decimal:
    return 1 - v * erf(v * v)


PI = 4 * atan(ONE)
ROOT_PI = PI.sqrt()
LN2 = Decimal(2).ln()


class Fit(NamedTuple):
    """`offset(v) + factor(v) * polynomial(v)` is to be `curve(v)`, to within a tolerance times `scale(v)`."""

    curve: Curve
    low: float
    high: float
    offset: Curve = lambda _: ONE
    factor: Curve = lambda v: v
    scale: Curve | None = None  # the curve itself


def solve(rows: list[list[Decimal]]) -> list[Decimal]:
    for i in range(len(rows)):
        rows[i:] = sorted(rows[i:], key=lambda row: -abs(row[i]))
        pivot = [entry / rows[i][i] for entry in rows[i]]
        rows = [[entry - row[i] * p for entry, p in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]


def horner(terms: list[Decimal], v: Decimal) -> Decimal:
    total = Decimal(0)
    for term in reversed(terms):
        total = total * v + term
    return total


def minimax(fit: Fit, tolerance: float) -> list[Decimal]:
    """The shortest polynomial that is within the tolerance, lowest term first."""
    size = 500
    places = (0.5 - math.cos(math.pi * (i + 0.5) / size) / 2 for i in range(size))
    grid = [Decimal(fit.low + (fit.high - fit.low) * place) for place in places]
    wanted = [(fit.curve(v) - fit.offset(v)) / fit.factor(v) for v in grid]
    weights = [abs(fit.factor(v) / (fit.scale or fit.curve)(v)) for v in grid]
    for count in range(2, 40):
        peaks = [size * (2 * i + 1) // (2 * count + 2) for i in range(count + 1)]
        for _ in range(12):
            rows = [
                [grid[p] ** k for k in range(count)] + [(-1) ** i / weights[p], wanted[p]] for i, p in enumerate(peaks)
            ]
            *terms, level = solve(rows)
            errors = [(horner(terms, v) - y) * w for v, y, w in zip(grid, wanted, weights, strict=True)]
            sizes = [abs(error) for error in errors]
            if abs(level) > tolerance or max(sizes) < abs(level) * Decimal("1.01"):
                break
            runs = itertools.groupby(range(size), [error > 0 for error in errors].__getitem__)
            peaks = [max(run, key=sizes.__getitem__) for _, run in runs]
            while len(peaks) > count + 1:
                peaks.pop(0 if sizes[peaks[0]] < sizes[peaks[-1]] else -1)
        if max(sizes) <= tolerance:
            return terms
    raise ArithmeticError("no polynomial is close enough")


def rounded(value: Decimal, bits: int) -> float:
    return float(struct.unpack("f", struct.pack("f", float(value)))[0]) if bits == 32 else float(value)


def spell(values: Iterable[Decimal], bits: int) -> list[str]:
    return [repr(float(f"{rounded(value, bits):.{9 if bits == 32 else 17}g}")) for value in values]


def parts(value: Decimal, count: int, bits: int) -> list[str]:
    found: list[Decimal] = []
    for _ in range(count):
        found.append(Decimal(rounded(value - sum(found), bits)))
    return spell(found, bits)


def words_of_two_over_pi(bits: int) -> list[str]:
    count = 8 if bits == 32 else 20
    return [f"0x{int(2 / PI * 2 ** (bits * i)) % 2**bits:0{bits // 4}x}" for i in range(count)]


def array(items: list[str]) -> str:
    return f"[{', '.join(items)}]"


def print_table(name: str, meaning: str, items: Callable[[int], list[str]]) -> None:
    print(f"\n// {meaning}\nfn _{name}(T) = T == f32 ? {array(items(32))} : {array(items(64))};")


def print_fit(name: str, meaning: str, fit: Fit, ulps: float = 0.3) -> None:
    print_table(f"{name}_terms", meaning, lambda bits: spell(minimax(fit, ulps * epsilon(bits)), bits))


def epsilon(bits: int) -> float:
    return 2.0 ** (-23 if bits == 32 else -52)


def erfc_terms(bits: int) -> list[str]:
    # The error in erfc counts, but must also stay small beside erfc itself.
    floor = Decimal(8 * epsilon(bits))
    fit = Fit(lambda v: erfc(1 + v).ln() / LN2, 0, 3 if bits == 32 else 5, lambda _: Decimal(0), lambda _: ONE)
    return spell(minimax(fit._replace(scale=lambda v: 1 / (erfc(1 + v) + floor)), 0.3 * epsilon(bits)), bits)


def main() -> None:
    print("// Written by scripts/fit_coefficients.py. Each polynomial P has its lowest term first, and z is v * v.")
    print_table("half_pi", "pi / 2, as a sum.", lambda bits: parts(PI / 2, 3, bits))
    print_table("ln2", "log(2), as a sum.", lambda bits: parts(LN2, 2, bits))
    print_table("two_over_ln2", "2 / log(2), as a sum.", lambda bits: parts(2 / LN2, 2, bits))
    print_table("two_over_pi", "The bits of 2 / pi, from the word before the point.", words_of_two_over_pi)

    getcontext().prec = 70
    exp2 = Fit(lambda v: (v * LN2).exp(), -0.501, 0.501)
    log = Fit(lambda v: (1 + v).ln(), -0.293, 0.4143, lambda v: v, lambda v: v * v)
    atanh = Fit(lambda z: 2 / LN2 * atan(-z), 0, 0.0295, lambda _: 2 / LN2)
    print_fit("exp", "exp(v) - 1 = v + z P(v)", log._replace(curve=lambda v: v.exp() - 1, low=-0.347, high=0.347))
    print_fit("exp2", "exp2(v) = 1 + v P(v)", exp2)
    print_fit("log", "log(1 + v) = v + z P(v)", log)
    print_fit("atanh", "log2((1 + v) / (1 - v)) = v (2 / log(2) + z P(z))", atanh, 0.0002)
    print_fit("sin", "sin(v) = v + v z P(z)", Fit(sin, 0, 0.63))
    print_fit("cos", "cos(v) = 1 + z P(z)", Fit(cos, 0, 0.63))
    print_fit("tan", "tan(v) = v + v z P(z)", Fit(lambda z: sin(z) / cos(z), 0, 0.63))
    print_fit("asin", "asin(v) = v + v z P(z)", Fit(asin, 0, 0.25), 0.1)
    print_fit("atan", "atan(v) = v + v z P(z)", Fit(atan, 0, 1))
    print_fit("erf", "erf(v) = v + v P(z)", Fit(erf, 0, 1, factor=lambda _: ONE), 0.4)
    print_table("erfc_terms", "1 - erf(1 + v) = exp2(P(v))", erfc_terms)

    log2 = Fit(lambda v: (1 + v).ln() / LN2, log.low, log.high, lambda _: Decimal(0), scale=lambda _: ONE)
    for name, meaning, fit in ("exp2", "exp2(v) = 1 + v P(v)", exp2), ("log2", "log2(1 + v) = v P(v)", log2):
        print(f"\n// {meaning}, roughly")
        print(f"const _fast_{name}_terms = {array(spell(minimax(fit, 2e-5), 32))};")


if __name__ == "__main__":
    main()
