"""Compare many generated programs with plain Python, and write small examples of each kind of difference."""

import argparse
import ast
import contextlib
import functools
import gc
import re
import sys
import time
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

from cellopt.options import PASSES
from tests.generated.compare import Finding, Trial, Variant
from tests.generated.disturbances import Disturbance
from tests.generated.isolation import Death, isolated_map
from tests.generated.programs import generate
from tests.generated.shrink import shrink

HANG_SECONDS = 5


def program_for(seed):
    variant = Variant(rewrite_signatures=seed % 8 == 7)
    return generate(Random(seed), wrong_calls=not variant.rewrite_signatures), variant


def examine(source, variant, seed, every_pass):
    trial = Trial(source)
    return trial.explore(variant, Random(f"runs of {seed}"), every_pass), trial.applied


def examine_seed(seed, every_pass):
    return examine(*program_for(seed), seed, every_pass)


def in_child(function):
    [(_, outcome)] = isolated_map(lambda _: function(), [None], HANG_SECONDS)
    return outcome


def reproduce(source, finding, seed):
    """A finding of the same kind in `source`, or None."""
    try:
        trial = Trial(source)
    except SyntaxError:
        return None
    if finding.detail:
        outcome = in_child(lambda: trial.reproduce(finding))
        return None if isinstance(outcome, Death) else outcome
    if isinstance(in_child(lambda: trial.plain_run(finding.variant).events), Death):
        return None
    return finding if in_child(lambda: examine(source, finding.variant, seed, True)) == Death(finding.kind) else None


def write_example(folder, seed, finding, seconds):
    source = shrink(program_for(seed)[0], lambda candidate: reproduce(candidate, finding, seed), seconds)
    finding = reproduce(source, finding, seed) or finding
    recipe = (seed, finding.kind, bool(finding.detail), tuple(finding.variant), tuple(finding.disturbance or ()))
    notes = "".join(f"# {line}\n" for line in [*finding.detail.splitlines(), f"replay: {recipe!r}"])
    path = folder / re.sub(r"\W+", "-", finding.kind).strip("-") / f"seed{seed}.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{source}\n{notes}")  # notes go last, to keep the line numbers they cite
    return path


def replay(path):
    source, _, recipe = path.read_text().rpartition("# replay: ")
    seed, kind, detail, variant, disturbance = ast.literal_eval(recipe)
    finding = Finding(kind, detail, Variant(*variant), Disturbance(*disturbance) if disturbance else None)
    found = reproduce(source, finding, seed)
    print(f"{path}: {found.kind}\n{found.detail}" if found else f"{path}: no longer fails")
    return bool(found)


def campaign(options):
    seeds = range(options.seed, options.seed + options.count)
    work = functools.partial(examine_seed, every_pass=options.every_pass)
    applied, groups, rewritten = Counter(), defaultdict(list), 0
    gc.freeze()  # or else each full collection goes through every imported module
    started = time.monotonic()
    with contextlib.suppress(KeyboardInterrupt):
        for done, (seed, outcome) in enumerate(isolated_map(work, seeds, HANG_SECONDS, options.jobs), 1):
            if isinstance(outcome, Death):
                outcome = [Finding(outcome.kind, "", program_for(seed)[1])], {}
            findings, rewrites = outcome
            applied.update(rewrites)
            rewritten += bool(rewrites)
            for finding in findings:
                groups[finding.kind].append((seed, finding))
            if done % 5000 == 0 or done == len(seeds):
                counts = f"{rewritten} rewritten, {sum(map(len, groups.values()))} findings"
                print(f"{done} programs, {counts}, {time.monotonic() - started:.0f} s", flush=True)
    print("applied:", ", ".join(f"{name} {applied[name]}" for name in PASSES))
    for kind, members in sorted(groups.items(), key=lambda group: -len(group[1])):
        print(f"{len(members):6} {kind} (seeds {', '.join(str(seed) for seed, _ in members[:5])})", flush=True)
        for seed, finding in sorted(members[:50], key=lambda each: len(program_for(each[0])[0]))[: options.examples]:
            print("      ", write_example(options.out, seed, finding, options.shrink_seconds), flush=True)
    return bool(groups)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.generated.campaign", description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="programs to run")
    parser.add_argument("--seed", type=int, default=0, help="the first program's seed; the others count up from it")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--every-pass", action="store_true", help="also run every program with each pass alone")
    parser.add_argument("--out", type=Path, default=Path("build/findings"), help="folder for the examples")
    parser.add_argument("--examples", type=int, default=2, help="examples to shrink and write for each kind")
    parser.add_argument("--shrink-seconds", type=float, default=15, help="time to spend on each example")
    parser.add_argument("--replay", type=Path, nargs="+", metavar="FILE", help="check written examples again instead")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # programs drop coroutines and return from `finally`
    sys.exit(any([replay(path) for path in options.replay]) if options.replay else campaign(options))


if __name__ == "__main__":
    main()
