"""Expand, differentiate and factor polynomials with SymPy."""

from sympy import diff, expand, factor, symbols

w, x, y, z = symbols("w x y z")
polynomial = expand((1 + w + x + y + z) ** 11)
print(len(polynomial.args), len(diff(polynomial, x).args))
print(factor(expand((x + 2 * y - z) ** 6 * (x - y) ** 3)))
