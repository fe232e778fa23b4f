"""The least size that meets the goals with a given chance. The screen proposes one, and refits around it move it."""

import bisect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from chalkfit.planning.chances import CHANCE_ERROR, Chance, Odds
from chalkfit.planning.goals import Goal
from chalkfit.planning.ladders import Ladder
from chalkfit.planning.prospect import Prospect

# Refits stop early where a chance is so many errors from the wanted one, so that more would not change the answer.
_DECISIVE = 2.5
_ERRORS_IN_A_RANGE = 2  # of the chance, to either side of the wanted one
# Sizes are refitted and reported at these multiples of the least one; or of the largest, if that is not enough.
_AROUND_AN_ANSWER, _BELOW_THE_LARGEST = (0.5, 0.7, 1, 1.4, 2), (1 / 16, 1 / 4, 1)
# Each round gives so many refits to each of those, shared among the ladders, and as many again to the answers.
_REFITS_A_SIZE = 4
# The regression is trusted only near its refits: an answer moves by at most this factor in a round,
_FARTHEST_MOVE = 4
# and stands only with so many refits within this factor of it. Fewer suffice to find the largest size too small.
_NEAR, _FEWEST_NEAR, _FEWEST_AT_THE_LARGEST = 1.5, 24, 8
# Ladders share their refits, so each further one adds only this share to the budget.
_SHARE_OF_A_FURTHER_LADDER = 0.5
# A ladder whose answer is more work than another's is only there to compare with. Its chance may be off by this many
# times as much, which takes the square of that fewer refits.
_SLACK_OF_A_RIVAL = 1.7
# An error that falls by less than this when the size is quadrupled has reached its floor. It should fall by half.
_LEAST_FALL = 0.1
# Unless a large pilot only hides the fall. The precision then gains four times as much as in the quadrupling before.
_LEAST_GROWTH = 2

Cost = Callable[[Prospect], float]


@dataclass(frozen=True)
class Climbed:
    """Where the search stands on one ladder."""

    ladder: Ladder
    odds: Odds
    rung: int  # the least that is enough, or else the highest that was looked at
    wanted: float

    def chance(self, rung: int) -> Chance:
        return self.odds.chance(self.ladder.at(rung))

    @property
    def prospect(self) -> Prospect:
        return self.ladder.at(self.rung)

    @property
    def is_enough(self) -> bool:
        return self.chance(self.rung).value >= self.wanted

    @property
    def is_at_top(self) -> bool:
        return self.rung == len(self.ladder.counts) - 1

    @property
    def rungs(self) -> list[int]:
        """Those to refit and to report."""
        factors = _BELOW_THE_LARGEST if self.is_at_top and not self.is_enough else _AROUND_AN_ANSWER
        return sorted({self.ladder.rung_at(factor, self.rung) for factor in factors})

    def is_settled(self, slack: float) -> bool:
        ladder = self.ladder
        is_precise = self.chance(self.rung).error <= slack * ladder.design.brief.slack * CHANCE_ERROR
        near = range(ladder.rung_at(1 / _NEAR, self.rung), ladder.rung_at(_NEAR, self.rung) + 1)
        refits = sum(ladder.refits_at(rung) for rung in near)

        def is_clear(rung: int) -> bool:
            value, error = self.chance(rung)
            # Where all refits agree the regression's own error is too small.
            return abs(value - self.wanted) > _DECISIVE * max(error, 1 / (refits + 2))

        if not self.is_enough:
            return self.is_at_top and refits >= _FEWEST_AT_THE_LARGEST and (is_clear(self.rung) or is_precise)
        is_least = self.rung == 0 or self.chance(self.rung - 1).value < self.wanted
        is_decided = all(map(is_clear, {max(self.rung - 1, 0), self.rung}))
        return is_least and refits >= _FEWEST_NEAR / slack**2 and (is_decided or is_precise)

    @property
    def open_range(self) -> tuple[int, int]:
        """The counts between which the least one may lie, as far as the chances around it tell."""
        chances = np.maximum.accumulate([self.chance(rung).value for rung in self.rungs])
        log_counts = np.log([self.ladder.counts[rung] for rung in self.rungs])
        doubt = _ERRORS_IN_A_RANGE * self.chance(self.rung).error
        low, high = np.exp(np.interp([self.wanted - doubt, self.wanted + doubt], chances, log_counts))
        count = self.ladder.counts[self.rung]
        return min(round(low), count), max(round(high), count)

    @property
    def ceiling(self) -> float:
        """The chance with endless data: that the true values are where the goals want them."""
        goals = self.odds.goals
        with_most_truths = max(self.ladder.design.prospects.values(), key=lambda prospect: len(prospect.truths))
        screened = with_most_truths.screened([goal.name for goal in goals])
        are_true = [goal.is_true(own.truth) for goal, own in zip(goals, screened, strict=True)]
        return float(np.all(are_true, axis=0).mean())

    def stuck(self) -> list[str]:
        """The quantities whose errors have stopped falling by this size."""
        names = list(dict.fromkeys(goal.name for goal in self.odds.goals))
        rungs = sorted({self.ladder.rung_at(factor, self.rung) for factor in _BELOW_THE_LARGEST})
        if len(rungs) < len(_BELOW_THE_LARGEST):
            return []
        errors = np.array([[np.median(own.sd) for own in self.ladder.at(rung).screened(names)] for rung in rungs])
        first_gain, second_gain = np.diff(errors**-2, axis=0)
        is_stuck = (errors[2] > (1 - _LEAST_FALL) * errors[1]) & (second_gain <= _LEAST_GROWTH * first_gain)
        return list(compress(names, is_stuck))


def climb_ladders(ladders: Sequence[Ladder], goals: Sequence[Goal], wanted: float, cost: Cost) -> list[Climbed]:
    """Those of one design."""
    design = ladders[0].design
    budget = design.brief.most_refits * (1 + _SHARE_OF_A_FURTHER_LADDER * (len(ladders) - 1))
    odds = Odds.learnt(goals, [])
    found = [_least(ladder, odds, wanted, 0, len(ladder.counts) - 1) for ladder in ladders]
    spent = 0
    while (unsettled := _unsettled(found, cost)) and spent < budget:
        each = max(1, _REFITS_A_SIZE // len(unsettled))
        rungs = [(one.ladder, rung) for one in unsettled for rung in [*one.rungs, *[one.rung] * len(one.rungs)]]
        design.brief.refit([ladder.at(rung) for ladder, rung in rungs] * each)
        spent += len(rungs) * each
        odds = Odds.learnt(goals, list(design.prospects.values()))
        found = [_moved(one, odds) for one in found]
    return found


def _unsettled(found: Sequence[Climbed], cost: Cost) -> list[Climbed]:
    least = min((cost(one.prospect) for one in found if one.is_enough), default=math.inf)
    return [one for one in found if not one.is_settled(_SLACK_OF_A_RIVAL if cost(one.prospect) > least else 1)]


def _moved(earlier: Climbed, odds: Odds) -> Climbed:
    ladder = earlier.ladder
    lowest, highest = (ladder.rung_at(factor, earlier.rung) for factor in (1 / _FARTHEST_MOVE, _FARTHEST_MOVE))
    return _least(ladder, odds, earlier.wanted, lowest, highest)


def _least(ladder: Ladder, odds: Odds, wanted: float, lowest: int, highest: int) -> Climbed:
    rung = bisect.bisect_left(range(highest), wanted, lowest, key=lambda rung: odds.chance(ladder.at(rung)).value)
    return Climbed(ladder, odds, rung, wanted)
