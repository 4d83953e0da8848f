"""Simulated annotators for trying the flags: a sincere majority, a sincere minority, the careless.

They rate items from 1 to 5. The minority sees four in ten items the other way round, and so
misses the one gold item in ten that is really a matter of opinion.
"""

from dataclasses import dataclass
from random import Random

CARELESS = ("guesser", "slow guesser", "straight-liner", "speeder", "fader")
ITEMS, ATTENTION, GOLD = 150, 6, 10
RATES = {"attention_rate": 0.1, "gold_rate": 0.1, "repeat_rate": 0.05}


@dataclass(frozen=True)
class Thing:
    key: str
    use: str
    usual: int
    contested: bool
    seconds: float

    @property
    def accepted(self) -> tuple[int, int]:
        if self.use == "attention":
            return self.usual, self.usual
        return (1, 2) if self.usual < 3 else (4, 5)


def things(random: Random) -> dict[str, Thing]:
    def make(use: str, number: int, usual: int, contested: bool) -> Thing:
        return Thing(f"{use or 'item'}{number}", use, usual, contested, random.uniform(6, 18))

    made = [make("", n, random.randint(1, 5), random.random() < 0.4) for n in range(ITEMS)]
    made += [make("attention", n, random.randint(1, 5), False) for n in range(ATTENTION)]
    made += [make("gold", n, random.choice([1, 5]), n % 10 == 0) for n in range(GOLD)]
    return {x.key: x for x in made}


class Persona:
    def __init__(self, kind: str, tasks: int, random: Random) -> None:
        self.kind, self._random, self._done = kind, random, 0
        self._speed, self._habit = random.lognormvariate(0, 0.35), random.randint(1, 5)
        # A fader works sincerely for a quarter to a half of the tasks, and then guesses.
        self._fades = tasks * random.uniform(0.25, 0.5)

    def answer(self, thing: Thing) -> tuple[int, float]:
        """A rating, and the seconds that it took."""
        random, kind = self._random, self.kind
        self._done += 1
        if kind == "fader":
            kind = "guesser" if self._done > self._fades else "majority"
        hurry = {"guesser": 0.4, "straight-liner": 0.5, "speeder": 0.2}.get(kind, 1)
        seconds = thing.seconds * self._speed * hurry * random.lognormvariate(0, 0.4)
        # A speeder reads half of what is shown. The sincere slip on one task in thirty.
        reads = {"majority": 0.967, "minority": 0.967, "speeder": 0.5}.get(kind, 0)
        if kind == "straight-liner":
            return self._habit, seconds
        if random.random() >= reads:
            return random.randint(1, 5), seconds
        view = 6 - thing.usual if kind == "minority" and thing.contested else thing.usual
        noise = 0 if thing.use == "attention" else round(random.gauss(0, 0.6))
        return min(max(view + noise, 1), 5), seconds


def crowd(size: int, tasks: int, random: Random) -> list[Persona]:
    """Half of them the majority, and a quarter each the minority and the careless."""
    kinds = [CARELESS[n % len(CARELESS)] for n in range(size // 4)] + ["minority"] * (size // 4)
    kinds += ["majority"] * (size - len(kinds))
    random.shuffle(kinds)
    return [Persona(kind, tasks, random) for kind in kinds]
