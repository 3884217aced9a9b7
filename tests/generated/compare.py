"""Runs one program plain and optimized, undisturbed and disturbed, and names what differs."""

import itertools
import re
from collections import Counter
from functools import partial
from typing import NamedTuple
from unittest import mock

from cellopt import limits
from cellopt.options import PASSES, Options
from cellopt.pipeline import optimize
from tests.generated import frames, interrupts, lifetimes
from tests.generated.disturbances import Disturbance, random_disturbances
from tests.generated.listing import Listing
from tests.generated.routes import ROUTES, has_damaged_lines, instrumented
from tests.generated.world import MOST_EVENTS, World

ENTRY = re.compile(r"  (\w+ +)*in ")
ROUTE_WEIGHTS = {"": 21, "marshal": 4, "shipping": 6, "bytecode": 1}  # `bytecode` takes as long as optimizing
ONE_PASS_ALONE = 0.1  # the share of programs that are optimized a second time


class Variant(NamedTuple):
    disable: tuple[str, ...] = ()
    rewrite_signatures: bool = False
    route: str = ""  # a key of ROUTES

    def with_only(self, name):
        return self._replace(disable=tuple(other for other in PASSES if other != name))


class Finding(NamedTuple):
    kind: str  # findings of one kind probably share a cause
    detail: str
    variant: Variant
    disturbance: Disturbance | None = None


def optimized(listing, variant):
    """The pipeline's result, and the code to run."""
    options = Options(frozenset(variant.disable), variant.rewrite_signatures)
    with mock.patch.object(limits, "HOT_TURNS", 0):  # these loops are short, and all the top level is to be tried
        result = optimize(listing.source, listing.code, options)
    return result, result.top_level or result.code


def run(code, variant, disturbance=None, sweep_at=None):
    return World(disturbance, variant.rewrite_signatures, variant.route != "shipping", sweep_at).run(code)


def swept(code, variant, disturbance, moment):
    return run(code, variant, disturbance, moment).swept


def kind_of_line(line):
    if line is None:
        return "end"
    if ENTRY.match(line):
        return "traceback entry"
    if line.startswith("  "):
        return "chaining"
    error = re.match(r"(\w+): .* name=", line)
    return error[1] if error else "effect"


def log_breach(want, got):
    index, wanted, found = next(
        (index, *lines) for index, lines in enumerate(itertools.zip_longest(want, got)) if lines[0] != lines[1]
    )
    lines = [f"  {line}" for line in want[max(index - 4, 0) : index]]
    lines += [f"- {line}" for line in want[index : index + 4]]
    lines += [f"+ {line}" for line in got[index : index + 4]]
    return f"{kind_of_line(wanted)} became {kind_of_line(found)}", "\n".join(lines)


def without_entries(log):
    return [line for line in log if not ENTRY.match(line)]


class Trial:
    """One program, with its plain runs kept for all variants."""

    def __init__(self, source):
        self.listing = Listing(source)
        self.plain_runs = {}
        self.applied = Counter()

    def plain_run(self, variant, disturbance=None):
        key = variant.rewrite_signatures, disturbance
        if key not in self.plain_runs:
            self.plain_runs[key] = run(self.listing.code, variant, disturbance)
        return self.plain_runs[key]

    def breaches(self, code, variant, disturbance=None):
        """(kind, detail) for each breach of the contract in one run of `code`."""
        want = self.plain_run(variant, disturbance)
        if want.events > MOST_EVENTS or any(line.startswith(("Recursion", "SystemError")) for line in want.log):
            return
        got = run(code, variant, disturbance)
        found = list(self.differences(want, got, code, variant))
        # Item 4 lets a loop with no unseen call run to its end with a function's old code.
        if found and not any(map(self.listing.is_in_seen_loop, want.loops_at_patch)):
            yield from found

    def differences(self, want, got, code, variant):
        has_entries = variant.route != "shipping"
        logs = (want.log, got.log) if has_entries else (without_entries(want.log), without_entries(got.log))
        if logs[0] != logs[1]:
            yield log_breach(*logs)
            return
        if len(want.moments) != len(got.moments):
            yield "statement skipped or repeated", f"{len(want.moments)} moments became {len(got.moments)}"
            return
        if not want.holds_snapshots:
            sweeps = (partial(swept, each, variant, want.disturbance) for each in (self.listing.code, code))
            yield from lifetimes.breaches(want, got, *sweeps)
        if variant.rewrite_signatures:  # it adds and removes parameters
            return
        for wanted, found in zip(want.views, got.views, strict=True):
            yield from frames.view_breaches(wanted, found, self.listing)
        for wanted, found in zip(want.left_frames, got.left_frames, strict=True) if has_entries else ():
            yield from frames.left_frame_breaches(wanted, found)

    def findings_in(self, code, variant, disturbances):
        """One finding for each kind of difference between the program and `code`."""
        findings = {}
        for disturbance in (None, *disturbances):
            for kind, detail in self.breaches(code, variant, disturbance):
                is_patched = disturbance and disturbance.action != "raise_error"
                name = f"{kind} after {disturbance.action}" if is_patched else kind
                findings.setdefault(kind, Finding(name, detail, variant, disturbance))
            if not disturbance and any(" became " in kind for kind in findings):
                break  # disturbed runs would repeat it under other names
        if re.search(r"OPEN\[|CLOSING\[", self.listing.source):
            for kind, detail in interrupts.breaches(self.listing.code, code):
                findings[kind] = Finding(kind, detail, variant)
        return list(findings.values())

    def findings_on_route(self, code, variant, disturbances):
        try:
            arrived = ROUTES[variant.route](code, self.listing.code)
        except Exception as error:
            findings = [Finding(f"refused with {type(error).__name__}", repr(error), variant)]
        else:
            is_spoilt = variant.route == "bytecode" and has_damaged_lines(arrived) and not has_damaged_lines(code)
            findings = self.findings_in(code if is_spoilt else arrived, variant, disturbances)
        if not (findings and variant.route):
            return findings
        direct = self.findings_in(code, variant._replace(route=""), disturbances)
        if variant.route == "bytecode" and self.bytecode_breaks_plain(variant, disturbances):
            return direct
        known = {finding.kind for finding in direct}
        added = [finding for finding in findings if finding.kind not in known]
        return direct + [finding._replace(kind=f"{variant.route}: {finding.kind}") for finding in added]

    def bytecode_breaks_plain(self, variant, disturbances):
        try:
            return bool(self.findings_in(instrumented(self.listing.code), variant, disturbances))
        except Exception:
            return True

    def check(self, variant, disturbances):
        try:
            result, code = optimized(self.listing, variant)
        except Exception as error:
            return [Finding(f"optimizer raised {type(error).__name__}", repr(error), variant)]
        self.applied.update(decision.rewrite for decision in result.decisions if decision.applied)
        failures = {}
        for failure in result.failures:
            kind = "pass failed " + re.sub(r"'[^']*'|\d+", "", failure.error.strip().splitlines()[-1])[:60]
            failures[kind] = Finding(kind, failure.error, variant)
        if code is self.listing.code:
            return list(failures.values())
        return [*failures.values(), *self.findings_on_route(code, variant, disturbances)]

    def explore(self, variant, random, every_pass=False):
        """Check with all passes, then with some alone: each with `every_pass`, or else sometimes one that applied."""
        [route] = random.choices(list(ROUTE_WEIGHTS), list(ROUTE_WEIGHTS.values()))
        variant = variant._replace(route=route)
        disturbances = list(random_disturbances(self.listing.source, self.plain_run(variant), random))
        findings = self.check(variant, disturbances)
        applied = self.applied.copy()
        is_repeated = len(applied) > 1 and random.random() < ONE_PASS_ALONE
        for name in () if findings else PASSES if every_pass else random.sample(sorted(applied), is_repeated):
            findings += self.check(variant.with_only(name), disturbances)
        self.applied = applied
        return findings

    def reproduce(self, finding):
        """A finding of the same kind, with the same disturbance at any event, or None."""
        events = range(1, min(self.plain_run(finding.variant).events, 200) + 1) if finding.disturbance else ()
        disturbances = [finding.disturbance._replace(event=event) for event in events]
        return next((each for each in self.check(finding.variant, disturbances) if each.kind == finding.kind), None)
