"""Classes: inheritance, properties, operators, keyword arguments and exceptions, in a toy simulation."""

import math
import random


class Vector:
    __slots__ = ("x", "y")

    def __init__(self, x: float = 0.0, y: float = 0.0) -> None:
        self.x, self.y = x, y

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.x + other.x, self.y + other.y)

    def __mul__(self, factor: float) -> "Vector":
        return Vector(self.x * factor, self.y * factor)

    def __getitem__(self, axis: int) -> float:
        return self.y if axis else self.x

    def __lt__(self, other: "Vector") -> bool:
        return self.length < other.length

    @property
    def length(self) -> float:
        return math.sqrt(self.x**2 + self.y**2)


class Escaped(Exception):
    pass


class Particle:
    drag = 0.99

    def __init__(self, *, place: Vector, speed: Vector) -> None:
        self.place, self.speed, self.age = place, speed, 0

    def step(self, seconds: float = 0.1) -> None:
        self.place += self.speed * seconds
        self.speed = self.speed * self.drag
        self.age += 1
        if abs(self.place[0]) > 1.5 or self.place.y < -9.0:
            raise Escaped(self)


class Falling(Particle):
    def step(self, seconds: float = 0.1) -> None:
        self.speed += Vector(y=-seconds)
        super().step(seconds)


class Swirling(Particle):
    drag = 0.9

    def step(self, seconds: float = 0.1) -> None:
        self.speed += Vector(math.cos(self.age), math.sin(self.age)) * seconds
        super().step(seconds=seconds)


def main() -> None:
    random.seed(1)
    kinds, swarm, falling = (Particle, Falling, Swirling), [], 0
    for tick in range(900):
        for _ in range(4):
            swarm.append(kinds[tick % len(kinds)](place=Vector(), speed=Vector(random.random(), random.random())))
        for particle in swarm[:]:
            try:
                particle.step()
            except Escaped as escape:
                swarm.remove(escape.args[0])
            falling += isinstance(particle, (Falling, str)) and type(particle) is not Particle
        del swarm[: max(0, len(swarm) - 150)]
        swarm.sort(key=lambda particle: getattr(particle, "place", Vector()))
    print(len(swarm), falling, round(sum(particle.place.length for particle in swarm), 3))


main()
