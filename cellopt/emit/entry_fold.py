"""Folds an entry into one dispatch and one unpack, in front of the original code, which wrong calls still reach.

if len is LEN:
    if len(args) == 2: start, stop = args; step = 1; goto resume
    if len(args) == 3: start, stop, step = args; goto resume
...the entry as written...
resume:
"""

import sys
from types import CodeType
from typing import Any

from bytecode import BinaryOp, Bytecode, CellVar, Compare, Instr, Label

from cellopt import limits
from cellopt.analysis.entry import Argument, Literal, Pack, Plan, Value, packs
from cellopt.analysis.scopes import Scope, Variable
from cellopt.emit.landing_pads import BUILDERS
from cellopt.ir.markers import PROBE, Kind, Marker
from cellopt.limits import Declined
from cellopt.rewrite.core.bindings import Unit

JUMP_IF = "POP_JUMP_FORWARD_IF_{}" if sys.version_info < (3, 12) else "POP_JUMP_IF_{}"
TESTS_NEED_BOOLS = sys.version_info >= (3, 13)
MARKED = (Kind.ENTRY, Kind.RESUME)
SUBSCRIPT = ("BINARY_OP", getattr(BinaryOp, "SUBSCR", None)) if sys.version_info >= (3, 14) else ("BINARY_SUBSCR",)


def fold(code: CodeType, unit: Unit, markers: dict[str, Marker]) -> CodeType:
    body, plans = Bytecode.from_code(code, conserve_exception_block_stackdepth=True), unit.plans
    names = {
        (marker.kind, marker.data): name
        for name in code.co_names
        if (marker := markers.get(name)) and marker.kind in MARKED
    }
    labels = {plan.resume: Label() for plan in plans.values()}
    for resume, label in labels.items():
        body[_marked(body, names.get((Kind.RESUME, resume)))] = [label]
    start = _marked(body, names.get((Kind.ENTRY, None)))
    body[start] = _Prologue(code, unit.scope, body, body[start.start].location).dispatch(plans, labels)
    # The library can compute too small a stack. The prologue runs on an empty one, and pushes each value at most once.
    room = limits.ENTRY_ARGUMENTS + max(len(plan.values) for plan in plans.values()) + 3
    return body.to_code(stacksize=max(code.co_stacksize, room), compute_exception_stack_depths=False)


def _marked(body: Bytecode, marker: str | None) -> slice:
    """The instructions of the statement `None.<marker>`."""
    found = [
        index
        for index, step in enumerate(body)
        if isinstance(step, Instr) and step.name == "LOAD_ATTR" and step.arg in (marker, (False, marker))
    ]
    if len(found) != 1 or getattr(body[found[0] + 1], "name", "") != "POP_TOP":
        raise Declined("the compiler rearranged its entry")
    return slice(found[0] - 1, found[0] + 2)


class _Prologue:
    def __init__(self, code: CodeType, scope: Scope, body: Bytecode, location: Any) -> None:
        self.code, self.body, self.location = code, body, location
        self.args, self.kwargs = packs(scope)
        self.steps: list[Any] = []

    def emit(self, name: str, *argument: Any) -> None:
        self.steps.append(Instr(name, *argument, location=self.location))

    def access(self, action: str, variable: Variable | None) -> None:
        assert variable
        if variable.name in self.code.co_cellvars:
            self.emit(f"{action}_DEREF", CellVar(variable.name))
        else:
            self.emit(f"{action}_FAST", variable.name)

    def dispatch(self, plans: dict[int | None, Plan], labels: dict[int, Label]) -> list[Any]:
        original = Label()
        for name in sorted({name for plan in plans.values() for name in plan.builtins}):
            loads = (step for step in self.body if isinstance(step, Instr) and step.name == "LOAD_GLOBAL")
            written = next(
                (step.location for step in loads if step.arg in ((False, name), (True, name))), self.location
            )
            self.emit("LOAD_GLOBAL", (False, PROBE + name))
            self.steps.append(Instr("LOAD_GLOBAL", (False, name), location=written))
            self.emit("IS_OP", 0)
            self.emit(JUMP_IF.format("FALSE"), original)
        if any(plan.reads_keywords for plan in plans.values()):
            self.access("LOAD", self.kwargs)
            if TESTS_NEED_BOOLS:
                self.emit("TO_BOOL")
            self.emit(JUMP_IF.format("TRUE"), original)
        if None not in plans:
            self.access("LOAD", self.args)
            self.emit("GET_LEN")
        for count, plan in plans.items():
            other = Label()
            if count is not None:
                self.emit("COPY", 1)
                self.emit("LOAD_CONST", count)
                self.emit("COMPARE_OP", getattr(Compare, "EQ_CAST") if TESTS_NEED_BOOLS else Compare.EQ)  # noqa: B009
                self.emit(JUMP_IF.format("FALSE"), other)
                self.emit("POP_TOP")
            self.assign(plan, count)
            self.emit("JUMP_FORWARD", labels[plan.resume])
            self.steps.append(other)
        if None not in plans:
            self.emit("POP_TOP")
            self.emit("POP_TOP")
        return [*self.steps, original]

    def assign(self, plan: Plan, count: int | None) -> None:
        """Bind the plan's variables. If there is a `count`, `args` is on the stack."""
        takers: dict[int | str, Variable] = {}
        others: dict[Variable, Value] = {}
        for variable, value in plan.values.items():
            if isinstance(value, Argument) and value.key not in takers:
                takers[value.key] = variable
            elif not (isinstance(value, Pack) and value.original):  # a traceback shows even a pack that is not used
                others[variable] = value
        if count is not None:
            self.emit("UNPACK_SEQUENCE", count)
            for index in range(count):
                self.access("STORE", takers[index]) if index in takers else self.emit("POP_TOP")
        for variable in sorted(others, key=lambda variable: variable is self.args):
            self.push(others[variable])
            self.access("STORE", variable)

    def push(self, value: Value) -> None:
        if isinstance(value, Literal):
            self.emit("LOAD_CONST", value.value)
        elif isinstance(value, Argument):
            self.access("LOAD", self.args)
            self.emit("LOAD_CONST", value.key)
            self.emit(*SUBSCRIPT)
        else:
            for item in value.items:
                self.push(item)
            self.emit(BUILDERS[value.kind], len(value.items))
