"""What the passes share while one outermost function is rewritten."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cellopt import limits
from cellopt.analysis import captures
from cellopt.analysis.calls import Calls
from cellopt.analysis.entry import Plan
from cellopt.analysis.exclusions import Exclusions
from cellopt.analysis.keywords import Spread
from cellopt.analysis.module import Definition, Module
from cellopt.analysis.scopes import Function, Point, Scope, Variable
from cellopt.decisions import Decision
from cellopt.ir.nodes import Label, Place, Unobservable
from cellopt.options import Options
from cellopt.rewrite.core.names import Names

if TYPE_CHECKING:
    from cellopt.rewrite.core.cursor import Cursor
    from cellopt.rewrite.core.destination import Destination
    from cellopt.rewrite.lower.streams import Stream

OnItem = Callable[["Cursor", ast.expr], None]  # emits what is done with one item of a stream


class Rules(NamedTuple):
    """The passes. A rule that does not apply returns None, or False, and has emitted nothing."""

    variables: Sequence[Callable[[Cursor, Variable], Binding | None]]
    expressions: dict[type, Sequence[Callable[[Cursor, Any], ast.expr | None]]]
    statements: dict[type, Sequence[Callable[[Cursor, Any], bool]]]
    streams: dict[type, Sequence[Callable[[Cursor, Any], Stream | None]]]


class Unit:
    """A function, lambda or generator expression that gets a code object."""

    def __init__(self, scope: Scope, outer: Unit | None) -> None:
        self.scope = scope
        self.pool = Names()
        self.names: set[str] = set(scope.variables) | (outer.names if outer else set())  # these hide globals
        for inner in scope.sharing_its_frame():  # on 3.12, a comprehension's variable hides one from its siblings
            self.names.update(inner.variables)
        self.globals = set(scope.declared_global)
        self.frames: list[Frame] = []
        self.generators = 0  # how many of the frames turn StopIteration into RuntimeError
        self.deferred_cells: set[str] = set()
        self.plans: dict[int | None, Plan] = {}
        self.built: dict[int | None, list[Variable]] = {}  # for each plan, the packs that it has to build
        self.temporaries: list[str] = []
        self.spreads: dict[ast.Call, Spread] = {}


class Frame:
    """One inlined call, as a traceback has to show it."""

    def __init__(self, scope: Scope, unit: Unit, tag: int, call: Place) -> None:
        self.scope, self.unit, self.tag = scope, unit, tag
        self.position = call["lineno"], call["end_lineno"], call["col_offset"], call["end_col_offset"]


class Tag(NamedTuple):
    """A node's line is `written line + stride * tag`, which is how its instructions are told apart once compiled."""

    frame: Frame | None
    made: Unit | None = None  # the unit whose code object starts on such a line


class Binding:
    """What a written variable has become."""

    is_none: bool | None = None  # None if that is known only at run time

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        """Its value as a real object."""
        raise NotImplementedError

    def finish(self) -> None:
        """Every use has been seen."""


class Local(Binding):
    def __init__(self, name: str, unit: Unit, steady: bool = True, variable: Variable | None = None) -> None:
        self.name = name
        self.unit = unit
        self.steady = steady  # no expression can change it
        self.variable = variable
        self.temporary = False
        self.lasting = False  # it is still needed when a fused loop's body has run
        self.is_filled = False  # something is stored in it
        self.is_flag = False
        self.keeper: Activation | None = None  # until that ends, later code may ask for the same object
        self.first_store: ast.Assign | None = None
        self.lent_to: ast.AST | None = None  # the function that gets it by value instead of in a cell
        self.final = False

    def target(self, at: Place) -> ast.Name:
        self.is_filled = True
        return ast.Name(self.name, ast.Store(), **at)

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        node = ast.Name(self.name, ast.Load(), **at)
        if self.steady:
            cx.job.atoms[node] = self
        return node


class Activation:
    """One run of a scope: the bindings of its variables, and how it ends."""

    def __init__(self, scope: Scope | None, outer: Activation | None) -> None:
        self.scope = scope
        self.outer = outer
        self.bindings: dict[Variable, Binding] = {}
        self.prologue = Unobservable([])
        self.point: Point | None = None  # how far its code has got
        self.inlined = self.is_over = False
        self.temps: list[Local] = []  # released when it ends
        self.end = Label()
        self.destination: Destination | None = None
        self.on_item: OnItem | None = None

    def owner(self, variable: Variable) -> Activation:
        activation = self
        while variable not in activation.bindings:
            assert activation.outer, variable.name
            activation = activation.outer
        return activation


class Shared:
    """What the functions of one module share."""

    def __init__(self, module: Module, options: Options, rules: Rules) -> None:
        self.module = module
        self.options = options
        self.rules = rules
        self.calls = Calls(module)
        self.sites: list[str | tuple[int, ...] | None] = []
        self.code_sites: dict[Definition, int] = {}
        self.inlinable: dict[str, Definition] = {}  # the module's functions that may be worth a guard
        self.exclusions = Exclusions(module)

    def site(self, expected: str | tuple[int, ...] | None) -> int:
        self.sites.append(expected)
        return len(self.sites) - 1


class Constraints:
    """What earlier attempts at one function found not to work. Each attempt assumes that everything else does."""

    def __init__(self) -> None:
        self.materialized: dict[ast.AST, str] = {}  # definitions that stay as written, and why
        self.lifted: set[ast.AST] = set()  # local functions with a call that cannot be inlined
        self.made_in_loop: set[ast.AST] = set()  # so a call earlier in the loop's body may come after the making
        self.tests_own_base_case: set[ast.AST] = set()  # lifted functions with a caller that has no room to test it
        self.needs_own_cell: set[Variable] = set()
        self.may_replace_variables = True  # False is the last resort: every variable stays as written


class Job:
    """One attempt at one outermost function."""

    def __init__(self, shared: Shared, function: Definition, scope: Scope, constraints: Constraints) -> None:
        self.shared = shared
        self.module, self.calls, self.rules = shared.module, shared.calls, shared.rules
        self.function = function
        self.constraints = constraints
        self.root = Unit(scope, None)
        self.stride = len(self.module.lines) + 2
        self.tags = [Tag(None)]
        self.growth_left = limits.GROWTH_NODES + limits.GROWTH_FACTOR * scope.size
        self.atoms: dict[ast.expr, Binding] = {}  # expressions that can be evaluated at any time, or never
        self.carriers: dict[ast.expr, Local] = {}  # arguments in temporaries that the parameter may take over
        self._dirty_variables: set[Variable] = set()
        self.dirty: set[ast.AST] = set()  # nodes that hold something to rewrite
        self.captures: dict[Variable, dict[Scope, bool]] = {}  # real closures, and whether each has its own cell
        self.decisions: dict[tuple[ast.AST, str], Decision] = {}
        self.reasons: dict[ast.AST, str] = {}  # why a pass let a closure be, for when it is made
        self.names_used = scope.globals.union(*(inner.variables for inner in scope.descendants()))
        self.needs_retry = False  # it has emitted something that does not work, and must be made again
        self.names = 0
        self.inlines_module_function = False

    def enabled(self, rewrite: str) -> bool:
        return rewrite not in self.shared.options.disable

    @property
    def rewrites_signatures(self) -> bool:
        return self.shared.options.rewrite_signatures

    def fresh(self, hint: str) -> str:
        """A name that no source can hold. It sorts as `hint` does, so `co_freevars` keeps its order."""
        self.names += 1
        return f"{hint}.{self.names}"

    def temporary(self, unit: Unit, hint: str) -> str:
        unit.temporaries.append(self.fresh(hint))
        return unit.temporaries[-1]

    def tag(self, frame: Frame | None, made: Unit | None = None) -> int:
        if (len(self.tags) + 1) * self.stride >= 2**31:
            raise limits.Declined("it has too many closures for a module this long")
        self.tags.append(Tag(frame, made))
        return len(self.tags) - 1

    def mark_dirty(self, node: ast.AST) -> None:
        """Note that `node` will change, and so will all that holds it."""
        parents = self.root.scope.facts.parent
        while node not in self.dirty:
            self.dirty.add(node)
            node = parents.get(node, node)

    def mark_uses_dirty(self, variable: Variable) -> None:
        if variable not in self._dirty_variables:
            self._dirty_variables.add(variable)
            for node in (*variable.stores, *variable.inner_stores, *variable.loads):
                self.mark_dirty(node)

    def require(self, constraint: set[Any], subject: object) -> None:
        """Give up this attempt. The next one finds `subject` in `constraint`, which is one of `constraints`."""
        constraint.add(subject)
        self.needs_retry = True

    def materialize(self, definition: ast.AST, reason: str) -> None:
        """A function that is really made needs the local functions that it calls to be made too."""
        kept, facts = self.constraints.materialized, self.root.scope.facts
        self.needs_retry = True
        pending = [] if definition in kept else [definition]
        kept.setdefault(definition, reason)
        for node in pending:
            scope = facts.scope.get(node)
            for variable in scope.free if scope and isinstance(node, ast.stmt) else ():
                callee = captures.definition(variable)
                if scope and isinstance(callee, Function) and callee not in kept and variable.scope is scope.parent:
                    if not captures.is_cold(variable.scope, facts.point[callee], facts.point[node]):
                        kept[callee] = f"`{scope.name}`, which is really made, captures it"
                        pending.append(callee)

    def decide(self, scope: Scope, node: Any, kind: str, rewrite: str, applied: bool, reason: str) -> None:
        """Record what became of `node`, which is written in `scope`. Success at any of its copies counts."""
        if (node, rewrite) not in self.decisions or applied and not self.decisions[node, rewrite].applied:
            while scope.parent and scope.parent.parent and isinstance(scope.node, ast.expr):
                scope = scope.parent
            decision = Decision(node.lineno, node.col_offset, scope.qualname, kind, rewrite, applied, reason)
            self.decisions[node, rewrite] = decision
