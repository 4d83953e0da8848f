# The better a system, the more stars its outputs have.
STARS = {"alpha": 3, "beta": 2, "gamma": 1}
TABLE = [(f"q{n}", x, f"{'★' * k} on {n}") for n in range(6) for x, k in STARS.items()]
