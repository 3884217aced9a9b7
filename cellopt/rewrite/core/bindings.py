"""Where code runs once it is rewritten, and what each written variable has become there."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from cellopt.analysis.entry import Plan
from cellopt.analysis.keywords import Spread
from cellopt.analysis.scopes import Point, Scope, Variable
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Label, Place, Unobservable

if TYPE_CHECKING:
    from cellopt.rewrite.core.cursor import Cursor
    from cellopt.rewrite.core.destination import Destination

OnItem = Callable[["Cursor", ast.expr], None]  # emits what is done with one item of a stream


class Region:
    """Statements whose errors all go to one handler: a function's body, or one suite of a `try` or `with`.

    An error that reaches that handler has left every call, and is done with every temporary, that began in the region.
    """

    def __init__(self, at: Place, may_keep_errors: bool = False) -> None:
        self.at = at
        self.may_keep_errors = may_keep_errors  # the function may go on while a traceback from here is still held
        self.dropped: tuple[str, ...] = ()  # the globals that name the errors which its handlers drop without a look
        self.caught_in: Frame | None = None  # the inlined call in which its own `try` or `with` is written
        self.marker = Unobservable([])  # stays empty until something begins here

    def used(self) -> Region:
        self.marker.body[:] = self.marker.body or [nodes.marker_statement(Kind.REGION, self.at, self)]
        return self


class Loop:
    """A loop in the rewritten code."""

    def __init__(self, outside: Cursor) -> None:
        self.outside = outside
        self.node = outside.unit.activation.node  # of the function's own code; the loop is part of running it
        self.before = Unobservable([])
        self.checked: dict[object, Local] = {}  # functions whose code has been checked in this run of the loop


class Unit:
    """A function, lambda or generator expression that gets a code object."""

    activation: Activation  # its own, once there is a cursor in it

    def __init__(self, scope: Scope, outer: Unit | None) -> None:
        self.scope = scope
        self.names: set[str] = set(scope.variables) | (outer.names if outer else set())  # these hide globals
        for inner in scope.sharing_its_frame():  # on 3.12, a comprehension's variable hides one from its siblings
            self.names.update(inner.variables)
        self.globals = set(scope.declared_global)
        self.frames: list[Frame] = []
        self.loops: list[Loop] = []  # of the statements that are being lowered
        self.temporaries: dict[str, Local] = {}
        self.late_cells: set[str] = set()  # temporaries that a closure captures
        self.cells_for_tracebacks: set[str] = set()  # variables that are cells even if no closure is made
        self.helpers_cells = set[str]()  # those that a lifted function has only for the local functions that it calls
        self.plans: dict[int | None, Plan] = {}
        self.spreads: dict[ast.Call, Spread] = {}
        # An error that it catches and keeps holds its frame, so even a `return` must release its temporaries.
        self.frame_may_outlive = any(inner.has_handlers for inner in scope.descendants())

    @property
    def region(self) -> Region:
        return self.activation.region

    def replaced_variables(self) -> dict[str, Shown]:
        """Its variables that have no slot, such as boxes."""
        return {name: shown for name, shown in self.activation.variables().items() if not isinstance(shown, Local)}


class Frame:
    """One inlined call, as a traceback has to show it."""

    def __init__(self, scope: Scope, activation: Activation, unit: Unit, call: Place) -> None:
        self.scope, self.unit = scope, unit
        self.region, self.variables = activation.region, activation.variables
        self.position = call["lineno"], call["end_lineno"], call["col_offset"], call["end_col_offset"]


class Binding:
    """What a written variable has become."""

    is_none: bool | None = None  # None if that is known only at run time

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        """Its value as a real object."""
        raise NotImplementedError

    def shown(self) -> Shown | None:
        """How a traceback gets its value. None for a function or a generator that is never made."""
        return None

    def share_with_traceback(self, cx: Cursor) -> None:
        """The frame of an inlined closure may outlive an error, and must then show later changes to the variable."""

    def finish(self) -> None:
        """Every use has been seen."""


class Local(Binding):
    """A slot of the frame: a variable as written, or a temporary."""

    def __init__(self, name: str, unit: Unit, steady: bool = True, variable: Variable | None = None) -> None:
        self.name = name
        self.unit = unit
        self.steady = steady  # no expression can change it
        self.variable = variable  # whose value it holds
        self.is_filled = False  # something is stored in it
        self.is_flag = False  # it holds the outcome of a condition
        self.is_operand = False  # it stands for a value on the stack, so its last load unbinds it
        self.region: Region | None = None  # where a temporary began
        self.shows: Variable | None = None  # the variable whose name a temporary should have in the frame
        self.inlined_in: Scope | None = None  # not inlining this makes room for that name
        self.copy_of: Local | None = None  # the cell that it was read from, to save reading that again
        self.first_store: ast.Assign | None = None
        self.lent_to: ast.AST | None = None  # the function that gets it by value instead of in a cell
        self.final = False  # inside a closure: the owner no longer changes it
        self.function: Binding | None = None  # the local function in it, if its calls can still be inlined

    @property
    def temporary(self) -> bool:
        return self.unit.temporaries.get(self.name) is self

    def target(self, at: Place) -> ast.Name:
        self.is_filled = True
        return ast.Name(self.name, ast.Store(), **at)

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        node = ast.Name(self.name, ast.Load(), **at)
        if self.steady:
            cx.job.atoms[node] = self
        return node

    def shown(self) -> Shown:
        return self.copy_of or self

    def share_with_traceback(self, cx: Cursor) -> None:
        if self.variable and self.unit is cx.unit and not cx.is_final(self.variable):
            cx.unit.cells_for_tracebacks.add(self.name)
            if self.temporary:
                cx.unit.late_cells.add(self.name)


class Const(Binding):
    def __init__(self, value: ast.expr, everywhere: bool = False) -> None:
        self.value = value
        self.everywhere = everywhere  # closures that escape may have it too
        self.is_none = isinstance(value, ast.Constant) and value.value is None

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        value = self.value.value if type(self.value) is ast.Constant else ast.literal_eval(self.value)
        hidden = nodes.marker(nodes.constant(value, at), Kind.OPAQUE, at)
        cx.job.atoms[hidden] = self
        return hidden

    def shown(self) -> Shown | None:
        return None if self.everywhere else Literal(ast.literal_eval(self.value))


class Absent(Const):
    """The default of an argument that a builtin was not given."""


class Literal(NamedTuple):
    value: object


class Display(NamedTuple):
    kind: type  # list, tuple or dict
    items: list[Shown]  # for a dict, keys and values in turn


class Remade(NamedTuple):
    """A `map` or `filter` that `runtime.helpers.remade` makes."""

    recipe: Display


class ExpectedCode(NamedTuple):
    """A constant that stands for the code of a definition or a unit until that is finished."""

    of: object


Shown = Local | Literal | Display | Remade


class Activation:
    """One run of a scope: the bindings of its variables, and how it ends."""

    region: Region  # where it began

    def __init__(self, scope: Scope | None, outer: Activation | None) -> None:
        self.scope = scope
        self.outer = outer
        self.bindings: dict[Variable, Binding] = {}
        self.given: set[Variable] = set()  # those that the caller has bound
        self.prologue = Unobservable([])
        self.node: ast.AST | None = None  # how far its code has got
        self.inlined = False
        self.temps: list[Local] = []  # of its code that is in no statement, as in a lambda
        self.kept: list[Local] = []  # temporaries that live as long as it does
        self.callers_temps: list[Local] = []
        self.items: list[Local] = []  # in a model: the temporaries that `release` may unbind
        self.end = Label()
        self.destination: Destination | None = None
        self.on_item: OnItem | None = None

    @property
    def point(self) -> Point | None:
        return self.scope.facts.point[self.node] if self.scope and self.node else None

    def owner(self, variable: Variable) -> Activation:
        activation = self
        while variable not in activation.bindings:
            assert activation.outer, variable.name
            activation = activation.outer
        return activation

    def variables(self) -> dict[str, Shown]:
        """What its frame would hold. Ask once the rewriting is done."""
        assert self.scope
        variables = (*self.scope.variables.values(), *self.scope.free)
        bindings = {variable.name: self.owner(variable).bindings[variable] for variable in variables}
        return {name: shown for name, binding in bindings.items() if (shown := binding.shown()) is not None}
