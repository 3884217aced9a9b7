"""Recognises argument unpacking at the start of a function, as a plan for each way of calling it."""

import ast
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cellopt import limits
from cellopt.analysis.captures import is_literal
from cellopt.analysis.scopes import Scope, Variable, has_docstring

ALL_KEYWORDS = "<all>"  # in `Plan.questions`, stands for `len(kwargs)`
COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


class Argument(NamedTuple):
    key: int | str  # a position in `*args`, or a name in `**kwargs`


class Literal(NamedTuple):
    value: Any


class Pack:
    """A tuple, list or dict of arguments."""

    def __init__(self, kind: type, items: Sequence[Argument], original: bool = False) -> None:
        self.kind = kind
        self.items = list(items)
        self.original = original  # still exactly the `*args` or `**kwargs` of the call


Value = Argument | Literal | Pack


class Plan(NamedTuple):
    """What the first statements do for one call that they accept."""

    values: dict[Variable, Value]  # afterwards, `*args` and `**kwargs` included
    resume: int  # the index of the first statement that still has to run
    tick: int  # when that statement starts
    builtins: frozenset[str]  # the names that it takes to be unpatched
    steps: int  # how much work it replaces: one for an index or a test, two for a call
    needed: frozenset[Variable]  # the packs that later statements use
    reads_keywords: bool
    questions: frozenset[int | str]  # the numbers and keywords that it compares its arguments with


class Refusal(NamedTuple):
    """What an entry has looked at before it refuses a call. A call that differs only in other ways is refused too."""

    most_arguments: int  # it tells no greater counts apart
    keywords: frozenset[str]


class Unknown(Exception):
    """The statement is not entry work."""


class Rejected(Exception):
    """The call is wrong."""


class Raised(Rejected):
    """The function answers with an error, such as the KeyError of a `pop` with no default. The call may be valid."""


def packs(scope: Scope) -> tuple[Variable | None, Variable | None]:
    variable, arguments = scope.facts.variable, scope.arguments
    args, kwargs = (variable[pack] if pack else None for pack in (arguments.vararg, arguments.kwarg))
    return args, kwargs


def plan(scope: Scope, count: int | None, keywords: Sequence[str] | None) -> Plan | None:
    """The plan for `count` extra arguments and these extra keywords; None for either means that it is not known."""
    if isinstance(scope.node, ast.Lambda):
        return None
    body = scope.statements
    start = int(has_docstring(scope.node))
    trial = _Run(scope, count, keywords)
    resume = start
    try:
        for index in range(start, len(body)):
            steps = trial.steps
            trial.statement(body[index])
            resume = index + 1 if trial.steps > steps else resume
    except Unknown:
        pass
    except Rejected:
        return None
    if resume in (start, len(body)):
        return None
    run = _Run(scope, count, keywords)  # afresh: the trial may have stopped halfway through a statement
    run.block(body[start:resume])
    tick = scope.facts.point[body[resume]].tick
    needed = (
        variable
        for variable, value in run.values.items()
        if isinstance(value, Pack)
        if variable.pinned
        or variable.deleted
        or variable.capturers
        or any(scope.facts.point[load].tick >= tick for load in variable.loads)
    )
    return Plan(
        run.values,
        resume,
        tick,
        frozenset(run.builtins),
        run.steps,
        frozenset(needed),
        keywords is not None and packs(scope)[1] is not None,
        frozenset(run.questions),
    )


def refusal(scope: Scope, count: int, keywords: Sequence[str]) -> Refusal | None:
    """None unless the entry finds that such a call has the wrong arguments."""
    run = _Run(scope, count, keywords)
    try:
        run.block(scope.statements[has_docstring(scope.node) :])
    except (Unknown, Rejected) as stop:
        if type(stop) is Rejected:
            numbers = [abs(each) for each in run.questions if isinstance(each, int)]
            names = frozenset(each for each in run.questions if not isinstance(each, int))
            return Refusal(count - run.fewest_items + max(numbers, default=0), names)
    return None


def plans(scope: Scope) -> dict[int | None, Plan]:
    """The plans for calls with no extra keywords, by the number of extra arguments; the key None stands for any."""
    args, kwargs = packs(scope)
    general = plan(scope, None, ()) if kwargs else None
    found: dict[int | None, Plan] = {}
    for count in range(limits.ENTRY_ARGUMENTS + 1) if args else ():
        exact = plan(scope, count, None)
        if kwargs and (with_keywords := plan(scope, count, ())) and (not exact or with_keywords.resume > exact.resume):
            exact = with_keywords
        if exact and (not general or exact.resume > general.resume):
            found[count] = exact
    return found or ({None: general} if general else {})


class _Run:
    """Runs statements on symbolic arguments. Anything that could run the user's code is `Unknown`."""

    def __init__(self, scope: Scope, count: int | None, keywords: Sequence[str] | None) -> None:
        self.scope = scope
        self.values: dict[Variable, Value] = {}
        self.builtins: set[str] = set()
        self.questions: set[int | str] = set()
        self.steps = 0
        self.fewest_items = count or 0  # among the packs that it has measured or indexed, such as `args[2:]`
        args, kwargs = packs(scope)
        if args and count is not None and args.steady:
            self.values[args] = Pack(tuple, [Argument(index) for index in range(count)], original=True)
        if kwargs and keywords is not None and kwargs.steady:
            self.values[kwargs] = Pack(dict, [Argument(name) for name in keywords], original=True)

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.statement(statement)

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.value(value))
            case ast.If(test, body, orelse):
                self.block(body if self.truth(test) else orelse)
            # `-O` leaves an `assert` out, so it must not be one that changes a pack, as `pop` does.
            case ast.Assert(test) if ast.Attribute not in map(type, ast.walk(test)):
                if not self.truth(test):
                    raise Rejected
            case ast.Raise(ast.Call(ast.Name("TypeError")) | ast.Name("TypeError")):
                raise Rejected
            case ast.Raise():
                raise Raised
            case ast.Pass():
                pass
            case _:
                raise Unknown

    def assign(self, target: ast.expr, value: Value) -> None:
        variable = self.scope.facts.variable.get(target)
        if variable and variable.scope is self.scope and not variable.pinned:
            # Overwriting an argument releases it, and two names for one list share their changes. A plan shows neither.
            previous = self.values.get(variable)
            replaces_pack = isinstance(previous, Pack) and isinstance(value, Pack)
            if not (replaces_pack or isinstance(previous, Literal) or previous is None and not variable.parameter):
                raise Unknown
            if isinstance(value, Pack) and any(value is other for other in self.values.values()):
                raise Unknown
            self.values[variable] = value
        elif isinstance(target, ast.Tuple | ast.List) and isinstance(value, Pack) and value.kind is not dict:
            self.unpack(target.elts, list(value.items))
        else:
            raise Unknown

    def unpack(self, targets: list[ast.expr], items: list[Value]) -> None:
        self.steps += 1
        for index, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(items) >= len(targets) - 1:
                end = len(items) - (len(targets) - index - 1)
                items[index:end] = [Pack(list, items[index:end])]  # type: ignore[arg-type]
        if len(items) != len(targets):
            raise Rejected
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item)

    def truth(self, node: ast.expr) -> bool:
        if isinstance(node, ast.BoolOp):
            return (all if isinstance(node.op, ast.And) else any)(map(self.truth, node.values))
        value = self.value(node)
        if isinstance(value, Argument):
            raise Unknown
        self.steps += isinstance(value, Pack)
        return bool(value.items if isinstance(value, Pack) else value.value)

    def literal(self, node: ast.expr, *kinds: type) -> Any:
        value = self.value(node)
        if not isinstance(value, Literal) or type(value.value) not in kinds:
            raise Unknown
        if not isinstance(node, ast.Call):
            self.questions.update(value.value if type(value.value) is tuple else [value.value])
        return value.value

    def pack(self, node: ast.expr, *kinds: type) -> Pack:
        value = self.value(node)
        if not isinstance(value, Pack) or value.kind not in kinds:
            raise Unknown
        self.steps += 1
        if value.kind is not dict:
            self.fewest_items = min(self.fewest_items, len(value.items))
        return value

    def value(self, node: ast.expr) -> Value:
        match node:
            case _ if is_literal(node):
                return Literal(ast.literal_eval(node))
            case ast.Name() if self.scope.facts.variable.get(node) in self.values:
                return self.values[self.scope.facts.variable[node]]
            case ast.IfExp(test, body, orelse):
                return self.value(body if self.truth(test) else orelse)
            case ast.UnaryOp(ast.Not(), operand):
                return Literal(not self.truth(operand))
            case ast.Compare():
                return Literal(self.compare(node))
            case ast.Tuple(elements) if all(isinstance(element, ast.Subscript) for element in elements):
                return Pack(tuple, [self.argument(element) for element in elements])
            case ast.Subscript(source, ast.Slice(lower, upper, None)):
                pack = self.pack(source, tuple, list)
                start, stop = (self.literal(bound, int) if bound else None for bound in (lower, upper))
                if pack.kind is tuple and pack.items and pack.items[start:stop] == pack.items:
                    raise Unknown  # it would be the very same tuple
                return Pack(pack.kind, pack.items[start:stop])
            case ast.Subscript(source, key):
                return self.item(self.pack(source, tuple, list, dict), self.literal(key, int, str))
            case ast.Call(ast.Name("len" | "list" as name) as callee, [operand], []):
                if callee in self.scope.facts.variable:
                    raise Unknown
                self.builtins.add(name)
                self.steps += 1
                if name == "len":
                    measured = self.pack(operand, tuple, list, dict)
                    self.questions.update([ALL_KEYWORDS] if measured.kind is dict else [])
                    return Literal(len(measured.items))
                return Pack(list, self.pack(operand, tuple, list).items)
            case ast.Call(ast.Attribute(ast.Name() as source, "pop" | "get" as method), operands, []):
                return self.method(self.pack(source, list, dict), method, operands)
        raise Unknown

    def argument(self, node: ast.expr) -> Argument:
        value = self.value(node)
        if not isinstance(value, Argument):
            raise Unknown
        return value

    def compare(self, node: ast.Compare) -> bool:
        left = self.literal(node.left, int, str)
        for comparison, operand in zip(node.ops, node.comparators, strict=True):
            if isinstance(comparison, ast.In | ast.NotIn):
                is_name = isinstance(left, str)
                right = (
                    [item.key for item in self.pack(operand, dict).items] if is_name else self.literal(operand, tuple)
                )
            elif type(comparison) in COMPARISONS:
                right = self.literal(operand, type(left))
            else:
                raise Unknown
            if not COMPARISONS[type(comparison)](left, right):
                return False
            if operand is not node.comparators[-1] and not isinstance(right, int):
                raise Unknown
            left = right
        return True

    def item(self, pack: Pack, key: int | str) -> Argument:
        if pack.kind is dict and Argument(key) in pack.items:
            return Argument(key)
        if pack.kind is not dict and isinstance(key, int) and -len(pack.items) <= key < len(pack.items):
            return pack.items[key]
        raise Rejected

    def method(self, pack: Pack, name: str, operands: list[ast.expr]) -> Value:
        self.steps += 1
        if pack.kind is list and name == "pop" and len(operands) < 2:
            key = self.literal(operands[0], int) if operands else -1
        elif pack.kind is dict and 1 <= len(operands) <= 2:
            key = self.literal(operands[0], str)
            default = self.value(operands[1]) if operands[1:] else Literal(None) if name == "get" else None
            if isinstance(default, Pack):
                raise Unknown
            if default and Argument(key) not in pack.items:
                return default
        else:
            raise Unknown
        found = self.item(pack, key)
        if name == "pop":
            del pack.items[key if pack.kind is list else pack.items.index(found)]
            pack.original = False
        return found
