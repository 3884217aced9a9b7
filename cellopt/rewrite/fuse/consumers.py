"""`fuse`: finds what consumes a stream, and inlines the model of that consumer behind a guard.

any(tag in banned for tag in tags)  ->  if any is ANY:
                                            for tag in tags:
                                                if tag in banned: ...
"""

import ast

from cellopt.analysis.captures import exact_type
from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.closures import sort_keys
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.fuse import known_callees, models
from cellopt.rewrite.fuse.adapters import can_be_called_here
from cellopt.rewrite.fuse.application import Application
from cellopt.rewrite.fuse.generators import element_of
from cellopt.rewrite.inline import early
from cellopt.rewrite.inline.callees import find_callback
from cellopt.rewrite.lower import guards, inliner
from cellopt.rewrite.lower.calls import call_place, is_open_coded
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.streams import Source, Stream, stream_of


class _OpenedLast(Source):
    """An iterable that its consumer opens last, with the model `opener`, which has that consumer's own error."""

    def __init__(self, node: ast.expr, opener: str) -> None:
        super().__init__(node, None)
        self.opener = opener

    def start(self, cx: Cursor, site: Place) -> None:
        opening = Application(self.opener, ast.Call(self.node, [self.node], []))
        variable = opening.scope.variables["iterable"]
        self.iterator = cx.temp("iterator")
        destination = Destination(cx, self.node)
        destination.local = self.iterator
        inliner.run(opening.enter(cx, {variable: inliner.hold(cx, variable, self.value)}, site), destination)


def _is_pair(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Tuple) and len(node.elts) == 2 and ast.Starred not in map(type, node.elts)


def stream_for(cx: Cursor, application: Application) -> Stream | None:
    """The stream that the model gets, if the model does with it just what the builtin would."""
    items, traits = application.argument("items"), application.traits
    stream = stream_of(cx, items) if items else None
    if not stream or not items or stream.must_exhaust and models.stops_early in traits:
        return None
    if models.takes_pairs in traits and not _is_pair(element_of(stream)):
        cx.job.reasons[items] = "its items are not written as pairs"
        return None
    may_stop = models.raises_stop in traits and not application.argument("default")
    if may_stop and (cx.handled or not stream.is_generator):
        cx.job.reasons[items] = "its StopIteration would cost more than fusing saves; give `next` a default"
        return None
    application.unmade[items] = stream
    return stream


def consume(cx: Cursor, node: ast.expr, application: Application, tests: list[ast.expr], site: Place) -> ast.expr:
    [stream] = [unmade for unmade in application.unmade.values() if isinstance(unmade, Stream)]
    # `sorted` keeps a `map`, and so its iterator, alive while it sorts.
    outlives_loop = models.passes_key_on in application.traits and not stream.is_generator

    def fast(inner: Cursor, destination: Destination) -> None:
        if models.passes_key_on in application.traits:
            inner = sort_keys.with_key(inner, application.argument("key"))
        bindings = application.bind(inner, now=outlives_loop)
        stream.start(inner, site)
        inliner.run(application.enter(inner, bindings, site), destination)

    cx, tests = early.guards_of_consumer(cx, application.call, application.unmade, tests)
    return guards.guarded(cx, node, tests, fast, is_bool=models.gives_bool in application.traits)


def known_consumer(cx: Cursor, node: ast.Call) -> ast.expr | None:
    """A call of one of the consumers in `runtime.known`."""
    known = guards.known_callable(cx, node.func)
    if not known or not known.model or known.is_adapter or not cx.can_emit_statements or not cx.may_rewrite:
        return None
    application = Application(known.model, node, **known.settings)
    items, traits = application.argument("items"), application.traits
    callback = application.argument(known.callback[0]) if known.callback else None
    if node.args and not application.match:
        cx.job.reasons[node.args[0]] = f"`{known.name}` does not become a loop with these arguments"
    if not items or callback is node.args[0] and not early.is_simple(callback):
        return None
    stream = stream_for(cx, application)
    if callback and known.callback and (closure := find_callback(cx, callback, known.callback[1])):
        source = _OpenedLast(items, f"open_for_{known.name}") if models.opens_last in traits else Source(items, None)
        source.is_argument = True
        application.unmade[callback] = closure
        stream = application.unmade[items] = stream or source
    elif callback and not isinstance(callback, ast.Constant):
        if models.calls_any_function not in traits or not can_be_called_here(cx, callback):
            cx.job.reasons[items] = "its key is not inlined, and the builtin calls that faster than a loop would"
            return None
    if not stream:
        return None
    site = cx.at(node.func) if is_open_coded(node) else call_place(cx, node)
    cx = known_callees.read_once(cx, node.func)
    return consume(cx, node, application, known_callees.tests(cx, node.func, known), site)


def method(cx: Cursor, node: ast.Call) -> ast.expr | None:
    """A call of one of `models.METHODS`."""
    callee = node.func
    if not isinstance(callee, ast.Attribute) or callee.attr not in models.METHODS or cx.in_model:
        return None
    if node.args and isinstance(node.args[0], ast.GeneratorExp) and not cx.can_emit_statements and not cx.is_fallback:
        cx.job.reasons[node.args[0]] = inliner.why_no_room(cx)
    if len(node.args) != 1 or node.keywords or not (stream := stream_of(cx, node.args[0])):
        return None
    known, has_pairs = exact_type(callee.value, cx.facts), _is_pair(element_of(stream))
    fitting = [
        (kind, model.__name__)
        for kind, model in models.METHODS[callee.attr].items()
        if known in (kind, None) and (has_pairs or models.takes_pairs not in models.traits_of(model))
    ]
    if not fitting:
        return None
    kind, name = fitting[0]
    receiver_name = getattr(callee.value, "id", None) or getattr(callee.value, "attr", None)
    if not known and receiver_name in cx.job.module.other_collections:
        cx.job.reasons[node.args[0]] = f"`{receiver_name}` is probably no `{kind.__name__}`, so the guard would fail"
        return None
    application = Application(name, nodes.rebuilt(node, None, args=[callee.value, *node.args]))
    application.unmade[node.args[0]] = stream
    receiver = cx.spill(expr(cx, callee.value), "receiver")
    cx = cx.but(substitutes=cx.substitutes | {callee.value: receiver})
    if known:
        return consume(cx, node, application, [], call_place(cx, node))
    tests = [guards.has_type(receiver, kind.__name__, cx.at(node))]
    with cx.job.only_when(f"`{callee.attr}` is called on a `{kind.__name__}`"):
        return consume(cx, node, application, tests, call_place(cx, node))


def written_as_call(node: ast.expr, *operands: ast.expr) -> ast.Call:
    return ast.Call(node, list(operands), [], **nodes.place_of(node))


def membership(cx: Cursor, node: ast.Compare) -> ast.expr | None:
    if len(node.ops) > 1 or not isinstance(node.ops[0], ast.In | ast.NotIn) or cx.in_model:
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
