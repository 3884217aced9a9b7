"""`fuse`: finds what consumes a stream, and inlines the model of that consumer behind a guard.

any(tag in banned for tag in tags)  ->  if any is ANY:
                                            for tag in tags:
                                                if tag in banned: ...
"""

import ast
from collections.abc import Sequence

from cellopt.rewrite import activations, defaults, guards, nodes
from cellopt.rewrite.cursor import Cursor
from cellopt.rewrite.destination import Destination
from cellopt.rewrite.expressions import call_place, exact_type, expr, is_open_coded
from cellopt.rewrite.generators import element_of
from cellopt.rewrite.iterators import inlinable_block, is_simple
from cellopt.rewrite.modelling import Application
from cellopt.rewrite.nodes import Place
from cellopt.rewrite.streams import Source, Stream, stream_of

MODELS = {name: name + "_" for name in ("any", "all", "next", "list", "tuple", "set", "dict", "sorted", "reduce")}
MODELS |= {"min": "extreme", "max": "extreme"}
PREDICATES = ("any_", "all_", "contains")
STOP_EARLY = (*PREDICATES, "next_", "unpack")
OF_PAIRS = ("dict_", "update_dict")


def _is_pair(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Tuple) and len(node.elts) == 2 and ast.Starred not in map(type, node.elts)


def stream_for(cx: Cursor, application: Application) -> Stream | None:
    """The stream that the model gets, if the model does with it just what the builtin would."""
    items, name = application.argument("items"), application.scope.name
    stream = stream_of(cx, items) if items else None
    if not stream or not items or stream.must_exhaust and name in STOP_EARLY:
        return None
    if name in OF_PAIRS and not _is_pair(element_of(stream)):
        cx.job.reasons[items] = "its items are not written as pairs"
        return None
    if name == "next_" and not application.argument("default") and (cx.handled or not stream.is_generator):
        cx.job.reasons[items] = "its StopIteration would cost more than fusing saves; give `next` a default"
        return None
    application.unmade[items] = stream
    return stream


def consume(
    cx: Cursor,
    node: ast.expr,
    application: Application,
    tests: list[ast.expr],
    site: Place,
    is_discarded: bool = False,
    alternatives: Sequence[guards.Path] = (),
) -> ast.expr:
    def fast(inner: Cursor, destination: Destination) -> None:
        destination.discards |= is_discarded
        if application.scope.name == "sorted_":
            inner = defaults.with_key(inner, application.argument("key"))
        bindings = application.bind(inner, now="site" in application.settings)
        for stream in bindings.values():
            if isinstance(stream, _Reduced):
                stream.start(inner, site)
        activations.run(application.enter(inner, bindings, site), destination)

    streams = [stream for stream in application.unmade.values() if isinstance(stream, Stream)]
    tests, is_bool = tests + streams[0].guards(cx), application.scope.name in PREDICATES
    return guards.guarded(cx, node, tests, fast, is_bool=is_bool, alternatives=alternatives)


class _Reduced(Source):
    """`reduce` opens its iterable last, and has its own error for one that is not."""

    def start(self, cx: Cursor, site: Place) -> None:
        opening = Application("open_for_reduce", ast.Call(self.node, [self.node], []))
        variable = opening.scope.variables["iterable"]
        self.iterator = cx.temp("iterator")
        destination = Destination(cx, self.node)
        destination.local = self.iterator
        activations.run(opening.enter(cx, {variable: activations.hold(cx, variable, self.value)}, site), destination)


def builtin(cx: Cursor, node: ast.Call) -> ast.expr | None:
    name = guards.builtin_name(cx, node.func)
    if name not in MODELS or not cx.hoists or not cx.inlines:
        return None
    application = Application(MODELS[name], node, smallest=name == "min")
    items, stream = application.argument("items"), stream_for(cx, application)
    function = application.argument("function" if name == "reduce" else "key") if name != "sorted" else None
    if function and items and (closure := inlinable_block(cx, function, 2 if name == "reduce" else 1)):
        application.unmade[function] = closure
        stream = application.unmade[items] = stream or (_Reduced if name == "reduce" else Source)(items, None)
    elif function and items and name != "reduce" and not isinstance(function, ast.Constant):
        cx.job.reasons[items] = "its key is not inlined, and the builtin calls that faster than a loop would"
        return None
    if not stream or name == "reduce" and function and not is_simple(function):
        return None
    site, at = cx.at(node.func) if is_open_coded(node) else call_place(cx, node), cx.at(node.func)
    if isinstance(node.func, ast.Attribute):
        cx = cx.but(substitutes=cx.substitutes | {node.func: cx.spill(expr(cx, node.func), "callee")})
    return consume(cx, node, application, [nodes.same(expr(cx, node.func), nodes.link(name, at), at)], site)


def method(cx: Cursor, node: ast.Call) -> ast.expr | None:
    """`separator.join(...)`, `items.extend(...)` and `collection.update(...)`."""
    callee = node.func
    if not isinstance(callee, ast.Attribute) or callee.attr not in ("join", "extend", "update") or cx.fixed:
        return None
    if len(node.args) != 1 or node.keywords or not (stream := stream_of(cx, node.args[0])):
        return None
    kind, name = {"join": (str, "join"), "extend": (list, "extend"), "update": (set, "update_set")}[callee.attr]
    known = exact_type(cx, callee.value)
    if callee.attr == "update" and _is_pair(element_of(stream)) and known is not set:
        kind, name = dict, "update_dict"
    if known not in (kind, None) and (known, kind) != (bytes, str):
        return None
    receiver_name = getattr(callee.value, "id", None) or getattr(callee.value, "attr", None)
    if not known and kind is not str and receiver_name in cx.job.module.other_collections:
        cx.job.reasons[node.args[0]] = f"`{receiver_name}` is probably no `{kind.__name__}`, so the guard would fail"
        return None
    application = Application(name, nodes.rebuilt(node, {}, args=[callee.value, *node.args]))
    application.unmade[node.args[0]] = stream
    receiver = cx.spill(expr(cx, callee.value), "receiver")
    cx = cx.but(substitutes=cx.substitutes | {callee.value: receiver})
    tests = [] if known else [guards.has_type(receiver, kind.__name__, cx.at(node))]
    return consume(cx, node, application, tests, call_place(cx, node))


def written_as_call(node: ast.expr, *operands: ast.expr) -> ast.Call:
    return ast.Call(node, list(operands), [], **nodes.place_of(node))


def membership(cx: Cursor, node: ast.Compare) -> ast.expr | None:
    if len(node.ops) > 1 or not isinstance(node.ops[0], ast.In | ast.NotIn) or cx.fixed:
        return None
    if isinstance(getattr(cx.facts.parent[node], "op", None), ast.Not):
        cx.job.reasons[node.comparators[0]] = "where an error in `not x in ...` is shown varies; write `x not in ...`"
        return None
    found = isinstance(node.ops[0], ast.In)
    application = Application(
        "contains", written_as_call(node, node.left, *node.comparators), found=found, absent=not found
    )
    if not stream_for(cx, application):
        return None
    cx = cx.but(substitutes=cx.substitutes | {node.left: cx.spill(expr(cx, node.left), "wanted")})
    return consume(cx, node, application, [], cx.at(node))
