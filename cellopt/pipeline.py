"""Source in, code and decisions out. The passes are listed in `rewrite.passes`."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import NamedTuple

from cellopt import limits
from cellopt.analysis.candidates import candidates, has_closures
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
from cellopt.options import IMPORT, MAIN, SHELL, Options
from cellopt.rewrite.core.constraints import Constraints
from cellopt.rewrite.core.job import Shared
from cellopt.rewrite.driver import rewrite
from cellopt.rewrite.passes import rules_without
from cellopt.signatures.stage import resign
from cellopt.toplevel import stage, unseen_calls
from cellopt.toplevel.heat import heat_of
from cellopt.toplevel.statements import Statement

# This reason depends on how deep the caller is, so the import hook does not cache a result that has it.
OUT_OF_STACK = "it nests too deeply"
QUICK_LOOKUPS = "its variables are looked up as a function looks up globals"


class Result(NamedTuple):
    code: CodeType  # its top level is plain, so it runs with any locals
    decisions: list[Decision]
    changes: list[Change]
    failures: list[Failure]
    # These need a `dict` that is both their globals and their locals.
    top_level: CodeType | None = None  # `code` with its top level rewritten too; None if nothing there is hot
    statements: tuple[tuple[CodeType, CodeType], ...] = ()  # of a cell: what a shell compiles, and what to run instead


def optimize(
    source: str, plain: CodeType, options: Options, level: int = -1, keep_trees: bool = False, runner: str = MAIN
) -> Result:
    """Optimize `plain`, which is `source` compiled at `-O` level `level`.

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
    result = result._replace(code=graft(module.code, optimized)) if optimized else result
    if "toplevel" not in options.disable:
        with _contained(result, "<module>", 1, 0):
            result = _with_top_level(shared, result, level, keep_trees, runner)
    result.decisions.sort(key=lambda decision: decision[:2])
    if not optimized and not result.changes:
        return result
    filled = Expectations(lambda of: optimized.get(of, of.code) if isinstance(of, Definition) else None).filled
    return result._replace(
        code=filled(result.code),
        changes=[change._replace(code=filled(change.code)) for change in result.changes],
        top_level=result.top_level and filled(result.top_level),
        statements=tuple((written, filled(code)) for written, code in result.statements),
    )


def _with_top_level(shared: Shared, result: Result, level: int, keep_trees: bool, runner: str) -> Result:
    """`result` itself is left as it is, in case this fails."""
    module = shared.module
    lambdas = (each for each in module.functions if each.code.co_name == "<lambda>" and has_closures(each))
    arguments = {id(function.code) for function in lambdas if function.is_argument}
    heat = heat_of(module.code, shared.inlinable.keys() | module.generator_methods, arguments, runner != IMPORT)
    if not heat.loops and not heat.sites:
        return result
    if reason := shared.exclusions.everything:
        raise Declined(reason)
    shared.rules = unseen_calls.top_level_rules(shared.options.disable)  # the functions are done
    found, replaced = Result(result.code, [], [], []), set[object]()

    def rewrite_statement(statement: Statement) -> CodeType | None:
        attempt = Result(result.code, [], [], [])
        with _contained(found, "<module>", statement.line, statement.column):
            if any(shared.exclusions.is_skipped(function) for function in statement.lambdas):
                raise Declined("it is marked `# cellopt: skip`")
            if code := _optimize_function(shared, statement, level, attempt, keep_trees):
                unseen_calls.check_slots_are_empty(code, statement.scope, shared.calls)
                replaced.update(statement.places_in_lambdas())
            found.decisions.extend(attempt.decisions)
            found.changes.extend(each._replace(statement=each.tree and statement) for each in attempt.changes)
            return code
        return None

    top_level = stage.TopLevel(module, result.code, heat, level, rewrite_statement)
    whole, statements = (None, tuple(top_level.by_statement())) if runner == SHELL else (top_level.whole(), ())
    for line in sorted({lines[0] for lines in heat.loops}):
        margin = len(module.lines[line - 1]) - len(module.lines[line - 1].lstrip())
        found.decisions.append(Decision(line, margin, "<module>", "loop", "toplevel", True, QUICK_LOOKUPS))
    # A lambda was first tried as a function by itself. What became of it as a part of its statement is what runs.
    return Result(
        result.code,
        [each for each in result.decisions if each[:2] not in replaced] + found.decisions,
        [each for each in result.changes if (each.line, each.column) not in replaced] + found.changes,
        result.failures + found.failures,
        whole,
        statements,
    )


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
