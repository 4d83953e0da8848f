"""The Bradley–Terry leaderboard. Imports no Django."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import breadth_first_order

from analysis.preferences.refitting import bounds
from analysis.preferences.units import LEAST, units
from analysis.results import Resampling, Result, signature
from annotation.preferences.fitting import MOST_STEPS, POINTS, TOLERANCE, Contests, fit
from annotation.preferences.votes import STYLES, Floats, Votes
from projects.errors import listed

MEAN = 1000
_NO_TEXTS = "Length and formatting cannot be controlled without the outputs' texts."
_NO_FIT = f"The fit did not converge in {MOST_STEPS} steps."
_SEPARATED = " That happens when a style decides every vote in which it differs."

# A value with its bounds, which may be infinite, or else the reason that there is none.
UNVARIED = "No two outputs differ in it."
_Found = tuple[float, float, float] | str


@dataclass(frozen=True)
class Board:
    # The best first, and those with no rating last.
    ratings: list[Result]
    # None with no rating, or with nothing resampled.
    ranks: dict[str, int | None]
    notes: list[str]
    # The log-odds of a win that one standard deviation of each style's difference adds.
    effects: list[Result]

    def rank_results(self) -> Iterator[Result]:
        """The ranks as the measure `rank`, or `rank_controlled`."""
        for rating, rank in zip(self.ratings, self.ranks.values(), strict=True):
            measure = rating.measure.replace("rating", "rank")
            reason = None if rank else rating.reason or "A rank needs intervals."
            signed = measure + rating.signature.removeprefix(rating.measure)
            yield Result(measure, rating.subject, rank, None, None, rating.n, reason, signed)


def leaderboard(
    votes: Votes,
    resampling: Resampling,
    settings: Mapping[str, object] = {},
    controlled: bool = False,
) -> Board:
    """Rates the largest group of systems that has a finite fit, on the votes among them."""
    members, ratings = _rated(votes)
    notes = list(_explanations(ratings))
    names = [name for name in votes.systems if name not in ratings]
    inside = members[votes.left] & members[votes.right]
    among = votes if inside.all() else votes.where(inside)
    resampled = units(among, resampling.seed)
    contests = _contests(among).among(members)
    effects = dict[str, _Found]()
    if controlled and names and among.styles is not None:
        contests, effects = _with_styles(contests, among.styles)
        notes += [f"Not controlled: {x}. {why}" for x, why in effects.items() if why != UNVARIED]
        if unvaried := [style for style, why in effects.items() if why == UNVARIED]:
            notes.append(f"Not controlled, as no two outputs differ there: {', '.join(unvaried)}.")
    styles = [x for x in STYLES if controlled and x not in effects]

    ranks = dict[str, int]()
    if not names:
        effects = dict.fromkeys(styles, "No system has a rating.")
    elif (untold := controlled and among.styles is None) or (values := fit(contests)) is None:
        notes.append(why := _NO_TEXTS if untold else _NO_FIT + _SEPARATED * controlled)
        ratings |= dict.fromkeys(names, why)
        effects |= dict.fromkeys(styles, why)
    else:
        size, low, high = len(names), values - np.inf, values + np.inf
        if resampling.resamples and resampled.count >= LEAST:
            found = bounds(contests, values, resampled, resampling)
            low, high = found.low, found.high
            ranks = {x: 1 + int(np.sum(low[:size] > high[n])) for n, x in enumerate(names)}
            notes += resampled.notes
            if found.failed:
                notes.append(
                    f"{found.failed:,} of {resampling.resamples:,} resamples have no finite fit. "
                    "They count as beyond the intervals of the systems that they leave unrated."
                )
            if unbounded := [x for n, x in enumerate(names) if np.isinf(high[n] - low[n])]:
                notes.append(
                    f"No interval for {listed(unbounded)}: the votes are too few or too alike."
                )
        elif resampling.resamples:
            notes.append(
                f"Intervals and ranks need at least {LEAST} votes among the rated systems."
            )
        rows = np.column_stack([values, low, high])
        ratings |= zip(names, map(tuple, (MEAN + POINTS * rows[:size]).tolist()), strict=True)
        effects |= zip(styles, map(tuple, rows[size:].tolist()), strict=True)

    method = {"model": "bradley-terry", "ties": "half", "prior": "none", "tolerance": TOLERANCE}
    stamp = {**settings, **method, **resampled.settings, "interval": "percentile"}
    if controlled:
        stamp["styles"] = "+".join(styles) or "none"

    def result(measure: str, subject: str, found: _Found, n: int) -> Result:
        signed = signature(measure, stamp, resampling)
        if isinstance(found, str):
            return Result(measure, subject, None, None, None, n, found, signed)
        low, high = found[1:] if np.isfinite(found).all() else (None, None)
        return Result(measure, subject, found[0], low, high, n, None, signed)

    measure, counts = "rating_controlled" if controlled else "rating", votes.counts().tolist()
    results = [
        result(measure, x, ratings[x], n) for x, n in zip(votes.systems, counts, strict=True)
    ]
    results.sort(key=lambda x: np.inf if x.value is None else -round(x.value, 6))
    return Board(
        results,
        {str(x.subject): ranks.get(str(x.subject)) for x in results},
        notes,
        [result("style_coefficient", x, effects[x], len(among)) for x in STYLES if controlled],
    )


def win_rates(votes: Votes) -> tuple[Floats, Floats]:
    """Systems × systems: the row's share of wins (NaN where they never met), and the votes."""
    wins = votes.wins()
    counts = wins + wins.T
    return np.divide(wins, counts, out=np.full_like(wins, np.nan), where=counts > 0), counts


def _contests(votes: Votes) -> Contests:
    sides, features = (votes.left, votes.right), np.empty((0, len(votes)))
    return Contests(len(votes.systems), *sides, votes.score, 1 - votes.score, features)


def _rated(votes: Votes) -> tuple[NDArray[np.bool_], dict[str, _Found]]:
    """The largest group, which among equals has the most votes, and why the rest are not in it."""
    wins = votes.wins()
    groups, counts = Contests.of(wins).groups(), votes.counts()
    sizes, weights = np.bincount(groups)[groups], np.bincount(groups, counts)[groups]
    members, above, below = (np.zeros(len(wins), bool) for _ in range(3))
    if sizes.max(initial=0) > 1:
        first = np.lexsort([-weights, -sizes])[0]
        members = groups == groups[first]
        above[breadth_first_order(wins.T.copy(), first, return_predecessors=False)] = True
        below[breadth_first_order(wins, first, return_predecessors=False)] = True
    apart = ~members & members.any()
    causes = {
        "It has no votes.": counts == 0,
        "It won every vote, so its rating has no upper limit.": ~wins.any(axis=0),
        "It lost every vote, so its rating has no lower limit.": ~wins.any(axis=1),
        "It stands above the rated systems, by a margin that has no limit: none of them beat or "
        "tied it, even by way of others.": above,
        "It stands below the rated systems, by a margin that has no limit: it beat or tied none "
        "of them, even by way of others.": below,
        "It never met the rated systems, and no chain of wins links it to them.": apart,
        "Every win goes one way, with no tie or upset, so the margins have no limit.": ~members,
    }
    return members, {
        votes.systems[n]: next(cause for cause, holds in causes.items() if holds[n])
        for n in np.flatnonzero(~members).tolist()
    }


def _explanations(unrated: Mapping[str, _Found]) -> Iterator[str]:
    systems = defaultdict[_Found, list[str]](list)
    for name, cause in unrated.items():
        systems[cause].append(name)
    for cause, names in systems.items():
        yield f"No rating for {listed(names)}{', each for this reason' * (len(names) > 1)}. {cause}"


def _with_styles(contests: Contests, styles: Floats) -> tuple[Contests, dict[str, _Found]]:
    """Adds the styles whose effect can be told, and says why the others' cannot."""
    left_out = dict[str, _Found]()
    for style, column in zip(STYLES, styles.T, strict=True):
        if not column.any():
            left_out[style] = UNVARIED
            continue
        # Scaled about 0 and not about the mean, so that swapping a vote's sides changes nothing.
        scaled = column / np.sqrt(np.mean(column**2))
        wider = replace(contests, features=np.vstack([contests.features, scaled]))
        matrix = wider.information(np.ones(len(column)))
        if np.linalg.matrix_rank(matrix, rtol=1e-10) == len(matrix):
            contests = wider
        else:
            left_out[style] = "It cannot be told apart from the systems and the other styles."
    return contests, left_out
