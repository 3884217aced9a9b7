"""The known callables that turn one iterator into another, such as `map`, as streams."""

import ast

from cellopt import versions
from cellopt.analysis.scopes import Scope
from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.bindings import Display, ExpectedCode, Literal, Local, OnItem
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.fuse import known_callees, models
from cellopt.rewrite.fuse.application import Application
from cellopt.rewrite.inline import early
from cellopt.rewrite.inline.callees import find_callback
from cellopt.rewrite.lower import guards, inliner
from cellopt.rewrite.lower.streams import Operand, Source, Stream, stream_or_source
from cellopt.runtime.known import Known


def can_be_called_here(cx: Cursor, node: ast.expr) -> bool:
    """A builtin's callback that is not inlined gets as deep when a loop calls it."""
    target = cx.job.calls.target(node, cx.scope)
    return not versions.CONSTRUCTORS_TAKE_TWO_FRAMES or target is True or isinstance(target, Scope)


class Adapter(Stream):
    def __init__(self, home: Cursor, known: Known, application: Application, source: Stream) -> None:
        self.home, self.known, self.application, self.source = home, known, application, source
        self.copies, self.holds_generator, self.must_exhaust = (
            source.copies,
            source.holds_generator,
            source.must_exhaust,
        )
        self.can_remake = source.can_remake and models.can_be_remade in application.traits
        self.checks_code = source.checks_code

    def operands(self, cx: Cursor) -> list[Operand]:
        return early.operands_of(cx, self.application.call, self.application.unmade)

    def guards(self, cx: Cursor) -> list[ast.expr]:
        return [*known_callees.tests(cx, self.application.call.func, self.known), *self.source.guards(cx)]

    def open(self, cx: Cursor, now: bool) -> None:
        self.bindings = self.application.bind(cx, now)

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        self.home.decide(self.application.call, "generator", "inline", True, f"`{self.known.name}` becomes a loop")
        inliner.run(self.application.enter(cx, self.bindings, site), None, on_item=on_item)

    def remake(self, cx: Cursor, at: Place) -> ast.expr:
        function = self.bindings[self.application.scope.variables["function"]].read(cx, at)
        return nodes.call(self.known.name, [function, self.source.remake(cx, at)], at)

    def iterators(self) -> list[Local]:
        return self.source.iterators()

    def own_iterators(self) -> list[Local]:
        return self.source.own_iterators()

    def recipe(self) -> Display | None:
        function, items = self.bindings[self.application.scope.variables["function"]], self.source.recipe()
        if type(function) is not LocalFunction or function.variable or function.home.substitutes or not items:
            return None
        captured = [self.home.lookup(variable) for variable in sorted(function.scope.free, key=lambda each: each.name)]
        if captured and self.home.job.rewrites_signatures:  # the lambda may not have them in cells
            return None
        values = [binding for binding in captured if isinstance(binding, Local)]
        code = Literal(ExpectedCode(self.home.job.units[function.scope]))  # the fallback's
        return Display(tuple, [Literal(self.known.name), code, items, *values]) if values == captured else None


def adapter(cx: Cursor, node: ast.Call) -> Stream | None:
    known = guards.known_callable(cx, node.func)
    if not known or not known.is_adapter or not cx.job.enabled("inline" if known.callback else "fuse"):
        return None
    application = Application(known.model, node, **known.settings)
    parameter, arity = known.callback or ("", 0)
    items, function, traits = application.argument("items"), application.argument(parameter), application.traits
    options = [given for given in application.given.values() if given not in (items, function)]
    if not items or function and not early.is_simple(function):
        return None
    if any(type(getattr(option, "value", None)) is not int for option in options):  # any other might be rejected
        return None
    if models.stops_early in traits:
        cx.job.reasons[items] = f"`{known.name}` keeps it open after it has stopped, where a loop would close it"
        source: Stream = Source(items, cx.at(node))
    else:
        source = stream_or_source(cx, items, cx.at(node))
    if function and source.must_exhaust:  # a StopIteration from the function would end the loop early
        source = Source(items, cx.at(node))
    application.unmade[items] = source
    if function and (closure := find_callback(cx, function, arity)):
        application.unmade[function] = closure
    elif not source.gains:
        return None
    elif function and not isinstance(function, ast.Constant):
        if models.calls_any_function not in traits or not can_be_called_here(cx, function):
            return None
    return Adapter(cx, known, application, source)
