"""Runs one program plain and optimized, undisturbed and disturbed, and names what differs."""

import builtins
import gc
import itertools
import re
from collections import Counter
from typing import NamedTuple

from cellopt.options import PASSES, Options
from cellopt.pipeline import optimize
from cellopt.runtime.link import link
from tests.generated.world import MOST_EVENTS, Disturbance, Exhausted, World
from tests.oracle import compile_plain, execute
from tests.verifier import faults

ERRORS = ("StopIteration", "StopIteration", "ValueError", "KeyError", "IndexError", "TypeError", "KeyboardInterrupt")
DISTURBED_RUNS = 6
VERIFIED_ONE_IN = 16  # following every path of the bytecode is slow


class Variant(NamedTuple):
    disable: tuple[str, ...] = ()
    rewrite_signatures: bool = False

    def with_only(self, name):
        return self._replace(disable=tuple(other for other in PASSES if other != name))


class Finding(NamedTuple):
    kind: str  # findings of one kind probably share a cause
    detail: str
    variant: Variant
    disturbance: Disturbance | None = None


def run(code, variant, disturbance=None):
    """The world after `code` ran in it and everything was released."""
    world = World(disturbance, compare_signatures=not variant.rewrite_signatures)
    given = set(world.namespace)
    gc.disable()  # the collector would release cycles at moments that differ
    try:
        world.record(execute(code, world.namespace))
        world.record(sorted(world.namespace.keys() - given))
    except Exhausted:
        pass
    finally:
        world.escaped.clear()
        del world.namespace
        gc.collect(0)
        gc.enable()
    return world


def kind_of_line(line):
    if line is None:
        return "end"
    if line == "released early":
        return "early release"
    if re.match(r"  (\w+ +)*in ", line):
        return "traceback entry"
    if line.startswith("  "):
        return "chaining"
    error = re.match(r"(\w+): .* name=", line)
    return error[1] if error else "effect"


def difference(want, got):
    """The kind and the details of the first breach of the contract, or None."""
    for index, (wanted, found) in enumerate(itertools.zip_longest(want.log, got.log)):
        if wanted == found or (wanted, found) == ("released early", "held"):  # the checkpoints say what is too late
            continue
        lines = [f"  {line}" for line in want.log[max(index - 4, 0) : index]]
        lines += [f"- {line}" for line in want.log[index : index + 4]]
        lines += [f"+ {line}" for line in got.log[index : index + 4]]
        return f"{kind_of_line(wanted)} became {kind_of_line(found)}", "\n".join(lines)
    # Plain Python may keep more alive, through tracebacks and cycles; `STILL` checks what must not go early.
    for index, (wanted, found) in enumerate(zip(want.checkpoints, got.checkpoints, strict=False)):
        if late := found.alive - wanted.alive:
            kind = "late release after an error" if wanted.after_error else "late release"
            return kind, f"objects {sorted(late)}, in order of creation, outlive checkpoint {index}"
        if late := wanted.cleanups - found.cleanups:
            return "late cleanup", f"cleanups {sorted(late)} have not run at checkpoint {index}"
    return None


def random_disturbances(source, variant, events, random):
    words = sorted(set(re.findall(r"\w+", source)))
    mentioned = [word for word in words if word in vars(builtins)]
    called = [word for word in mentioned if word.islower() and f"{word}(" in source and word not in ("int", "locals")]
    if variant.rewrite_signatures:  # real parameters leave no call of these at an entry
        called = [word for word in called if word not in ("len", "list")]
    functions = re.findall(r"^def (\w+)", source, re.MULTILINE)
    patches = [(action, name) for action in ("patch_builtin", "patch_global") for name in called]
    patches += [("patch_global", name) for name in functions] + [("remove_builtins", " ".join(mentioned))]
    if not variant.rewrite_signatures:
        patches += [(action, name) for action in ("replace_code", "replace_defaults") for name in functions]
    if "reduce" in words:
        patches += [("patch_functools", "reduce"), ("patch_global", "reduce")]
    for turn in range(DISTURBED_RUNS if events else 0):
        if turn % 3 == 2:
            yield Disturbance(random.randint(1, (events + 1) // 2), *random.choice(patches))
        else:
            yield Disturbance(random.randint(1, events), "raise_error", random.choice(ERRORS))


class Trial:
    """One program, with its plain runs kept for all variants."""

    def __init__(self, source):
        self.source = source
        self.plain = compile_plain(source)
        self.plain_runs = {}
        self.applied = Counter()

    def plain_run(self, variant, disturbance=None):
        key = variant.rewrite_signatures, disturbance
        if key not in self.plain_runs:
            self.plain_runs[key] = run(self.plain, variant, disturbance)
        return self.plain_runs[key]

    def check(self, variant, disturbances):
        """One finding for each kind of difference."""
        options = Options(frozenset(variant.disable), variant.rewrite_signatures)
        try:
            result = optimize(self.source, self.plain, options)
            code = link(result.blueprint)
        except Exception as error:
            return [Finding(f"optimizer raised {type(error).__name__}", repr(error), variant)]
        self.applied.update(decision.rewrite for decision in result.decisions if decision.applied)
        findings = {}
        for failure in result.failures:
            kind = "pass failed " + re.sub(r"'[^']*'|\d+", "", failure.error.strip().splitlines()[-1])[:60]
            findings[kind] = Finding(kind, failure.error, variant)
        verified = [] if len(self.source) % VERIFIED_ONE_IN else result.changes
        if unsafe := {fault for change in verified for fault in faults(change.code)}:
            return [Finding(f"unsafe bytecode: {min(unsafe)}", "\n".join(sorted(unsafe)), variant)]
        for disturbance in (None, *disturbances) if code is not self.plain else ():
            want = self.plain_run(variant, disturbance)
            if want.events > MOST_EVENTS or any(line.startswith(("Recursion", "SystemError")) for line in want.log):
                continue
            if found := difference(want, run(code, variant, disturbance)):
                kind, detail = found
                if disturbance and disturbance.action != "raise_error":
                    kind += f" after {disturbance.action}"
                findings.setdefault(kind, Finding(kind, detail, variant, disturbance))
                if not disturbance:
                    break  # disturbed runs would repeat it under other names
        return list(findings.values())

    def explore(self, variant, random, every_pass=False):
        """Check with all passes, then with some alone: each with `every_pass`, or else sometimes one that applied."""
        disturbances = list(random_disturbances(self.source, variant, self.plain_run(variant).events, random))
        findings = self.check(variant, disturbances)
        applied = self.applied.copy()
        alone = PASSES if every_pass else random.sample(sorted(applied), bool(applied) and random.random() < 0.3)
        for name in () if findings else alone:
            findings += self.check(variant.with_only(name), disturbances)
        self.applied = applied
        return findings

    def reproduce(self, finding):
        """A finding of the same kind, with the same disturbance at any event, or None."""
        events = range(1, min(self.plain_run(finding.variant).events, 200) + 1) if finding.disturbance else ()
        disturbances = [finding.disturbance._replace(event=event) for event in events]
        return next((each for each in self.check(finding.variant, disturbances) if each.kind == finding.kind), None)
