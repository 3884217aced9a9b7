"""Inlines the functions of `models`."""

import ast
from _io import open_code
from functools import cache
from typing import Any

from cellopt.analysis import arguments
from cellopt.analysis.scopes import Scope
from cellopt.analysis.walk import analyse
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Label, Place
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.bindings import Absent, Activation, Binding, Const, Local
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.fuse import models
from cellopt.rewrite.fuse.stack_collections import addition, hold_on_stack
from cellopt.rewrite.inline import parameters
from cellopt.rewrite.lower import inliner
from cellopt.rewrite.lower.expressions import operands
from cellopt.rewrite.lower.inliner import Bindings
from cellopt.rewrite.lower.statements import loop_body
from cellopt.rewrite.lower.streams import Stream, iterator_of, owned_by_consumer

ADDERS = {"append": list, "add": set, "put": dict}


@cache
def _definitions() -> dict[str, ast.FunctionDef]:
    # Not `inspect.getsource`, which would go through whatever the application has patched into `os` or `linecache`.
    with open_code(models.__file__) as file:
        return {node.name: node for node in ast.parse(file.read()).body if isinstance(node, ast.FunctionDef)}


@cache
def model(name: str) -> Scope:
    scope = analyse(_definitions()[name], name, (), "", string_annotations=True)
    scope.facts.is_model = True
    return scope


class Application:
    """One use of a model. `call` has the arguments, but need not be in the source."""

    def __init__(self, name: str, call: ast.Call, **settings: Any) -> None:
        self.scope, self.call, self.settings = model(name), call, settings
        self.traits = models.traits_of(getattr(models, name))
        self.match = arguments.match(self.scope.arguments, call)
        self.given = {parameter.arg: node for parameter, node in self.match.given.items()} if self.match else {}
        self.unmade: dict[ast.expr, Stream | LocalFunction] = {}

    def argument(self, name: str) -> ast.expr | None:
        return self.given.get(name)

    def bind(self, cx: Cursor, now: bool = False) -> Bindings:
        assert self.match
        bindings, _ = parameters.pass_arguments(cx, self.scope, self.call, self.match, self.unmade, now)
        for parameter, default in self.match.defaulted.items():
            variable, at = self.scope.facts.variable[parameter], cx.at(self.call)
            if parameter.arg[2:] in self.settings:
                bindings[variable] = Const(nodes.constant(self.settings[parameter.arg[2:]], at))
            else:
                absent = nodes.constant(ast.literal_eval(default), at)
                bindings[variable] = inliner.hold(cx, variable, absent) if variable.reassigned else Absent(absent)
        return bindings

    def enter(self, cx: Cursor, bindings: Bindings, site: Place) -> Cursor:
        return inliner.enter(cx, self.scope, Activation(None, None), site, bindings, is_model=True)


class _Once(Binding):
    """An item that is computed where the model uses it."""

    def __init__(self, value: ast.expr) -> None:
        self.value = value

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        return cx.opaque(self.value, at)


def loop(cx: Cursor, node: ast.For) -> bool:
    stream = cx.binding(node.iter) if cx.model_call else None
    if not cx.model_call or not isinstance(stream, Stream):
        return False
    site, variable, bindings = cx.model_call, cx.facts.variable[node.target], cx.activation.bindings
    keeps_item = models.keeps_last_item in models.traits_of(getattr(models, cx.scope.name))
    # Each `yield` of a generator gets a copy of the loop's body, which may have its item in a temporary of its own.
    copies: list[tuple[Cursor, Binding]] = []

    def on_item(producer: Cursor, value: ast.expr) -> None:
        # A generator may rebind the variable that it has yielded before it has the next item.
        if cx.is_atom(value) and not (keeps_item and stream.gains):
            for owned in owned_by_consumer(cx, value):
                cx.activation.items.append(owned)
                # Its last load must not unbind it: `in` still holds its item while it tests the result of `==`.
                owned.is_operand &= variable.name == "once"
            bindings[variable] = cx.job.atoms.get(value) or Const(value)
        elif variable.name == "once":
            bindings[variable] = _Once(value)
        else:
            bindings[variable] = item = producer.temp("item")
            producer.store(item, value, site)
            producer.release(site, owned_by_consumer(cx, value))
            cx.activation.items.append(item)
        if keeps_item:
            copies.append((inliner.unobservably(producer), bindings[variable]))
        loop_body(cx.following(producer), node.body, Label(), site)

    start, result = len(cx.out) - 1, cx.scope.variables.get("result")
    stream.drain(cx, site, on_item)
    for arrival, item in copies:
        arrival.release(site, [earlier for earlier in cx.activation.items if earlier is not item])
    if result and not result.parameter:
        hold_on_stack(cx.out, start)
        if cx.activation.destination and isinstance(collection := bindings[result], Local):
            cx.activation.destination.collection = collection
    return True


def own_item(cx: Cursor, node: ast.expr) -> Local | None:
    """The temporary that a model's variable is in, unless that is a variable of the program."""
    local, variable = cx.binding(node), cx.facts.variable.get(node)
    is_own = isinstance(local, Local) and (
        local in cx.activation.items or variable and local.variable is variable and not variable.parameter
    )
    return local if is_own and isinstance(local, Local) else None


def intrinsic_statement(cx: Cursor, node: ast.Expr) -> bool:
    if not cx.model_call or not isinstance(call := node.value, ast.Call):
        return False
    name = getattr(call.func, "id", "")
    if name == "release":
        cx.release(cx.model_call, filter(None, (own_item(cx, operand) for operand in call.args)))
    elif name in ADDERS:
        collection, item = operands(cx, call.args)
        parts = item.value.elts if name == "put" else [item]  # type: ignore[attr-defined]
        cx.emit(addition(ADDERS[name], collection, parts, cx.model_call))
    return name == "release" or name in ADDERS


def intrinsic(cx: Cursor, node: ast.Call) -> ast.expr | None:
    name = getattr(node.func, "id", "") if cx.model_call and node.func not in cx.facts.variable else ""
    if cx.model_call and name == "moved":
        own = own_item(cx, node.args[0])
        return nodes.marker(operands(cx, node.args)[0], Kind.THEN_RELEASE, cx.model_call, [own] if own else [])
    if cx.model_call and name == "opened":
        return iterator_of(operands(cx, node.args)[0], cx.model_call)
    if cx.model_call and name == "as_tuple":
        return nodes.marker(operands(cx, node.args)[0], Kind.TUPLE, cx.model_call)
    if cx.model_call and name == "empty_set":
        return nodes.marker(ast.List([], nodes.LOAD, **cx.model_call), Kind.SET, cx.model_call)
    return None
