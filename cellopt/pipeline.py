"""Source in, code and decisions out. The passes are listed in `rewrite.passes`."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import NamedTuple

from cellopt import limits
from cellopt.analysis.candidates import candidates
from cellopt.analysis.exposure import Exposure
from cellopt.analysis.module import Definition, Module
from cellopt.decisions import Change, Decision, Failure
from cellopt.emit.expected_code import Expectations
from cellopt.emit.finish import Finisher
from cellopt.emit.graft import graft
from cellopt.emit.skeleton import compile_function
from cellopt.emit.slots import NeedsFrames
from cellopt.interruptions import is_interruption
from cellopt.ir.check import check
from cellopt.limits import Declined
from cellopt.options import Options
from cellopt.rewrite.core.constraints import Constraints
from cellopt.rewrite.core.job import Shared
from cellopt.rewrite.driver import rewrite
from cellopt.rewrite.passes import rules_without
from cellopt.signatures.stage import resign

# This reason depends on how deep the caller is, so the import hook does not cache a result that has it.
OUT_OF_STACK = "it nests too deeply"


class Result(NamedTuple):
    code: CodeType
    decisions: list[Decision]
    changes: list[Change]
    failures: list[Failure]


def optimize(source: str, plain: CodeType, options: Options, level: int = -1, keep_trees: bool = False) -> Result:
    """Optimize the functions in `plain`, which is `source` compiled at `-O` level `level`.

    The rewritten trees take many times the memory of their code, so each is dropped unless `keep_trees` is set.
    """
    result = Result(plain, [], [], [])
    if source.count("\n") > limits.MODULE_LINES:
        reason = f"the module is longer than {limits.MODULE_LINES} lines"
        return result._replace(decisions=[Decision(1, 0, "<module>", "function", "fuse", False, reason)])
    module = Module(source, plain)
    if options.rewrite_signatures and "signatures" not in options.disable:
        with _contained(result, "<module>", 1, 0):
            module, decisions = resign(module, level)
            result = result._replace(code=module.code, decisions=decisions)
    shared = Shared(module, options, rules_without(options.disable))
    functions, shared.inlinable = candidates(module)
    edited = [each for each in module.functions if (each.line, each.column) in module.edited] if module.edited else []
    optimized = {each: each.code for each in edited}
    for function in functions:
        with _contained(result, function.code.co_qualname, function.line, function.column), function.parsed_briefly():
            if code := _optimize_function(shared, function, level, result, keep_trees):
                optimized[function] = code
    result.decisions.sort(key=lambda decision: decision[:2])
    if not optimized:
        return result
    expectations = Expectations(lambda of: optimized.get(of, of.code) if isinstance(of, Definition) else None)
    changes = [change._replace(code=expectations.filled(change.code)) for change in result.changes]
    return result._replace(code=expectations.filled(graft(module.code, optimized)), changes=changes)


@contextmanager
def _contained(result: Result, name: str, line: int, column: int) -> Iterator[None]:
    """A fault or a limit here leaves only this code plain."""
    try:
        yield
    except (Declined, RecursionError) as limit:
        reason = str(limit) if isinstance(limit, Declined) else OUT_OF_STACK
        result.decisions.append(Decision(line, column, name, "function", "fuse", False, reason))
    except Exception as error:
        # A library that cannot be loaded, as after `chroot`, is no fault of a pass either.
        if is_interruption(error) or isinstance(error, (ImportError, OSError, MemoryError)):
            raise
        result.failures.append(Failure(name, line, traceback.format_exc()))


def _optimize_function(
    shared: Shared, function: Definition, level: int, result: Result, keep_trees: bool
) -> CodeType | None:
    if reason := shared.exclusions.reason(function):
        raise Declined(reason)
    exposure, constraints = Exposure(shared.calls, function.scope), Constraints()
    for _ in range(limits.ROUNDS):
        job, tree = rewrite(shared, function, exposure, constraints)
        decisions, code = list(job.decisions.values()), None
        if any(decision.applied for decision in decisions):
            finisher = Finisher(job, function.code, check(tree, function.scope.facts.parent))
            try:
                code = finisher.root(compile_function(tree, function, job.names_used, level))
            except NeedsFrames as needed:
                constraints.keeps_frame.update(needed.reasons)
                continue
            name, kept = function.code.co_qualname, tree if keep_trees else None
            result.changes.append(Change(name, function.line, function.column, function.code, code, kept))
        result.decisions.extend(decisions)
        return code
    raise Declined("too many of its variables share their names")
