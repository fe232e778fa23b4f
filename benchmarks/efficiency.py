"""Effective draws per second in a warm process, from model text to a finished fit, beside stanli at its defaults."""

import argparse
import json
import statistics
import time
from pathlib import Path

import stanli
from tubulin_study import FOLDER, HEADERS, MODEL, bare_stanli, least_effective, measurements

import chalkfit


def rates(*runs, rounds):
    """The median for each, interleaved. A run takes a seed and returns its effective draws."""
    found = []
    for seed in range(rounds + 1):
        for run in runs:
            began = time.perf_counter()
            found.append(run(seed) / (time.perf_counter() - began))
    return [statistics.median(found[len(runs) + n :: len(runs)]) for n in range(len(runs))]


def beside_export(model, data, where):
    exported = chalkfit.export(model, data, where=where)

    def theirs(seed):
        summary = stanli.Model(stan_code=exported.code, data=exported.data).sample(seed=seed, refresh=0).summary()
        return min(summary.ess_bulk.min(), summary.ess_tail.min())

    return rates(lambda seed: least_effective(chalkfit.fit(model, data, where=where, seed=seed)), theirs, rounds=3)


def sampled_cases(files):
    """Each file is a JSON list of {"name", "args"}, where args are those of the command, with paths from the file.

    A case whose "exit" lists any status but 0 is left out.
    """
    for file in files:
        for case in json.loads(file.read_text(encoding="utf-8")):
            verb, model, data, *options = case["args"]
            if verb == "fit" and case.get("exit", [0]) == [0] and options[:1] in ([], ["--where"]):
                yield case["name"], file.parent / model, file.parent / data, options[1] if options else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help=sampled_cases.__doc__ + " By default, the examples.")
    files = parser.parse_args().cases

    text, columns = MODEL.read_text(encoding="utf-8"), measurements()
    data = dict(zip(HEADERS, columns, strict=True))
    ours, theirs = rates(
        lambda seed: least_effective(chalkfit.fit(text, data, seed=seed)),
        lambda seed: bare_stanli(*columns, seed=seed),
        rounds=15,
    )
    print(f"tubulin beside stanli with fast_math: {ours:,.0f} and {theirs:,.0f} a second, {ours / theirs:.2f} times\n")

    pairs = [(model, model.with_suffix(".csv")) for model in sorted(FOLDER.parent.glob("*/*.model"))]
    examples = [(model.stem, model, table, None) for model, table in pairs if table.exists()]
    ratios = []
    for name, *case in sampled_cases(files) if files else examples:
        ours, theirs = beside_export(*case)
        ratios.append(ours / theirs)
        print(f"{name:28}{ours:9,.0f}{theirs:9,.0f}{ours / theirs:7.2f}", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}, of {len(ratios)}")


if __name__ == "__main__":
    main()
