"""The generated quantities of a user's Stan program.

Stan runs the block as a whole, so that one quantity which fails takes all the others with it. Here the block is cut
into programs that each compute some of them.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.backends.stan.runtime import Evaluator, ProgramOutput
from chalkfit.binding.quantity import base_name
from chalkfit.posterior.of_stan.data import StanData
from chalkfit.posterior.of_stan.messages import Complaint, complaint_about, in_plain_words
from chalkfit.posterior.of_stan.statements import COMPOUND_TYPE, RANDOM, GeneratedBlock
from chalkfit.posterior.of_stan.text import StanProgram

Group = tuple[str, ...]  # names of quantities

# stanli's compiled code can overlook that random numbers change the condition of a while loop, which then runs too
# long or for ever. Its interpreter is right, and takes over a block that has this statement, which never acts.
_FOR_THE_INTERPRETER = "if (uniform_rng(0, 1) > 1) fatal_error(0);"
# stanli's remark on a block that it could not run at all, with the reason.
_NEVER_RAN = re.compile(r"failed at every probe point \((.*)\), so ", re.DOTALL)


class GeneratedQuantities:
    def __init__(self, program: StanProgram, data: StanData) -> None:
        self._program, self._data = program, data
        self._block = GeneratedBlock(program.blocks.get("generated quantities", ""))
        self._evaluators: dict[Group, Evaluator] = {}
        # By the reason, the names of those that stanli cannot compute.
        self.left_out: dict[str, list[str]] = {}

        needs = {name: self._block.needs([name]) for name in self._block.names}
        self.random_names = {name for name in needs if RANDOM in needs[name]}
        names = [name for name in needs if COMPOUND_TYPE not in needs[name]]
        if compound := [name for name in needs if name not in names]:
            self.left_out["The Stan runtime in chalkfit lacks tuples and complex numbers"] = compound
        fixed = tuple(name for name in names if name not in self.random_names)
        groups = [fixed, *self._drawn_together([name for name in names if name in self.random_names])]
        self._groups = [usable for group in groups if (usable := self._usable(group))]

        self.columns = self._columns_of(names)
        # The name of the quantity behind each column.
        self._owners = np.array([base_name(column) for column in self.columns], str)

    def _columns_of(self, names: Sequence[str]) -> list[str]:
        """In the order of the names, whichever group computes each."""
        by_name: dict[str, list[str]] = {name: [] for name in names}
        for group in self._groups:
            for column in self._evaluator(group).columns:
                if base_name(column) in group:
                    by_name[base_name(column)].append(column)
        return [column for columns in by_name.values() for column in columns]

    def values(self, points: Floats, wanted: Ints, seed: int) -> Floats:
        """The `wanted` of the `columns` at each point; NaN where one cannot be computed."""
        found = np.full((len(points), len(wanted)), np.nan)
        for _, rows, places, output in self._outputs(points, wanted, seed):
            found[np.ix_(rows, places)] = output.values
        return found

    def failures(self, points: Floats) -> Iterator[tuple[list[str], Complaint]]:
        """The quantities that Stan fails to compute at some of the points, with an example."""
        # One column of each quantity is enough to make Stan compute it.
        _, firsts = np.unique(self._owners, return_index=True)
        names: dict[str, list[str]] = {}
        examples: dict[str, Complaint] = {}
        for group, rows, _, output in self._outputs(points, np.sort(firsts), seed=0):
            if output.messages and not self._can_split(group):
                n, message = min(output.messages.items())
                names.setdefault(message, []).extend(group)
                examples[message] = complaint_about(points[rows[n]], message, self._program)
        return ((names[message], examples[message]) for message in names)

    def _outputs(self, points: Floats, wanted: Ints, seed: int) -> Iterator[tuple[Group, Ints, Ints, ProgramOutput]]:
        """Each run, with the numbers of its points and its places in `wanted`. A later run corrects an earlier one."""
        seeds = np.random.SeedSequence(seed).generate_state(len(self._groups)).tolist()
        pending = [(group, np.arange(len(points)), own) for group, own in zip(self._groups, seeds, strict=True)]
        while pending:
            group, rows, own_seed = pending.pop(0)
            places = np.flatnonzero(np.isin(self._owners[wanted], group))
            if not len(places):
                continue
            evaluator = self._evaluator(group)
            numbers = {column: n for n, column in enumerate(evaluator.columns)}
            columns = np.array([numbers[self.columns[n]] for n in wanted[places]])
            output = evaluator.output(points[rows], columns, own_seed)
            yield group, rows, places, output
            if output.messages and self._can_split(group):
                failed = rows[list(output.messages)]
                pending += [((name,), failed, own_seed) for name in group if not self._obstacle((name,))]

    def _can_split(self, group: Group) -> bool:
        """Random quantities that are run apart would no longer belong to the same draw."""
        return len(group) > 1 and self.random_names.isdisjoint(group)

    def _drawn_together(self, names: Sequence[str]) -> list[Group]:
        """Those that share a random number, such as a replicate of the data and its mean."""
        groups: list[set[str]] = []
        for name in names:
            drawn = {need for need in self._block.needs([name]) - {RANDOM} if RANDOM in self._block.needs([need])}
            related = [group for group in groups if group & drawn]
            unrelated = [group for group in groups if not group & drawn]
            groups = [*unrelated, drawn.union(*related)]
        return [tuple(name for name in names if name in group) for group in groups]

    def _usable(self, group: Group) -> Group:
        """Without those that stanli cannot compute, which are entered in `left_out`."""
        if not group or not self._obstacle(group):
            return group
        usable = tuple(name for name in group if not self._obstacle((name,)))
        joint_obstacle = self._obstacle(usable) if usable else None
        for name in group:
            if obstacle := self._obstacle((name,)) or joint_obstacle:
                self.left_out.setdefault(obstacle, []).append(name)
        return () if joint_obstacle else usable

    def _obstacle(self, group: Group) -> str | None:
        """Why stanli cannot compute these together; None if it can."""
        try:
            self._evaluator(group)
        except RuntimeError as error:
            return f"Stan says: {in_plain_words(str(error), self._program)}"
        return None

    def _evaluator(self, group: Group) -> Evaluator:
        """Raises RuntimeError with Stan's own message."""
        if group not in self._evaluators:
            block = self._block.code_for(group)
            has_while = re.search(r"\bwhile\b", f"{self._program.blocks.get('functions', '')} {block}")
            if has_while and not self.random_names.isdisjoint(group):
                block = f"{_FOR_THE_INTERPRETER}\n{block}"
            before = self._program.without("model", "generated quantities")
            evaluator = Evaluator(f"{before}\ngenerated quantities {{ {block} }}", self._data.values)
            if never_ran := _NEVER_RAN.search(evaluator.remarks):
                raise RuntimeError(never_ran[1])
            self._evaluators[group] = evaluator
        return self._evaluators[group]
