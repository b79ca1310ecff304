"""Method calls and attributes: differentiating and evaluating trees of objects."""

from __future__ import annotations


class Expression:
    def evaluate(self, x: float) -> float:
        raise NotImplementedError

    def derivative(self) -> Expression:
        raise NotImplementedError

    def __add__(self, other: Expression) -> Expression:
        return Sum(self, other)

    def __mul__(self, other: Expression) -> Expression:
        return Product(self, other)


class Constant(Expression):
    def __init__(self, value: float) -> None:
        self.value = value

    def evaluate(self, x: float) -> float:
        return self.value

    def derivative(self) -> Expression:
        return Constant(0.0)


class Variable(Expression):
    def evaluate(self, x: float) -> float:
        return x

    def derivative(self) -> Expression:
        return Constant(1.0)


class Operation(Expression):
    def __init__(self, left: Expression, right: Expression) -> None:
        self.left = left
        self.right = right


class Sum(Operation):
    def evaluate(self, x: float) -> float:
        return self.left.evaluate(x) + self.right.evaluate(x)

    def derivative(self) -> Expression:
        return self.left.derivative() + self.right.derivative()


class Product(Operation):
    def evaluate(self, x: float) -> float:
        return self.left.evaluate(x) * self.right.evaluate(x)

    def derivative(self) -> Expression:
        return self.left.derivative() * self.right + self.left * self.right.derivative()


def main() -> None:
    polynomial: Expression = Constant(1.0)
    for root in range(8):
        polynomial *= Variable() + Constant(-root / 8)
    for _ in range(4):
        polynomial = polynomial.derivative()
    print(f"{sum(polynomial.evaluate(step / 100) for step in range(100)):.6f}")


main()
