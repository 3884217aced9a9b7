"""The handlers that put back traceback entries and release temporaries. They cost nothing until something raises."""

import ast
from collections.abc import Callable

from cellopt.ir import markers, nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.job import Local
from cellopt.runtime.tracebacks import BELOW, ENTER, LEAVE


def wrap(cx: Cursor, body: list[ast.stmt], temps: list[Local], mode: int | None, converts: bool, at: Place) -> ast.stmt:
    """`mode` is for `runtime.tracebacks.restore`, or None if no entry has to be restored here."""

    def handler(caught: ast.expr | None, mode: int | None, on_failure: ast.ExceptHandler) -> ast.ExceptHandler:
        steps: list[ast.stmt] = [cx.releases(temps, at)]
        if mode is not None:
            operands = [markers.TABLE, cx.frame.tag if cx.frame else 0, mode]
            restore = nodes.call("restore", [nodes.constant(value, at) for value in operands], at)
            steps.append(ast.Try([ast.Expr(restore, **at)], [on_failure], [], [], **at))
        return ast.ExceptHandler(caught, None, [*steps, ast.Raise(**at)], **at)

    # With no room on the stack, an error goes on without its entries. StopIteration must not go on unconverted.
    handlers = [handler(None, mode, ast.ExceptHandler(nodes.link("RecursionError", at), None, [ast.Pass(**at)], **at))]
    if converts:
        trim = ast.ExceptHandler(None, None, [ast.Expr(nodes.call("trim", [], at), **at), ast.Raise(**at)], **at)
        handlers.insert(0, handler(nodes.link("StopIteration", at), BELOW if mode is None else mode, trim))
    return ast.Try(body, handlers, [], [], **at)


def covered(cx: Cursor, fill: Callable[[Cursor], object], at: Place) -> None:
    """Emit the statements of `fill`, which are the function's own, inside a handler if they need one."""
    unit = cx.unit
    frames, generators = len(unit.frames), unit.generators
    inner = cx.but(out=[], trail=[], is_exposed=False)
    fill(inner)
    mode = BELOW if len(unit.frames) > frames else None
    # A cell made on the spot holds only what the frame holds anyway.
    if mode is not None or any(cx.frame_may_outlive or local.name not in unit.deferred_cells for local in inner.trail):
        cx.emit(wrap(cx, inner.out, inner.trail, mode, unit.generators > generators, at))
    else:
        cx.out += inner.out


def watched(cx: Cursor, fill: Callable[[Cursor], object], at: Place, is_swallowed: bool = False) -> list[ast.stmt]:
    """The statements of `fill`, whose exceptions a `try` or `with` is about to see, or else to drop unseen."""
    unit = cx.unit
    generators, is_exposed = unit.generators, not cx.activation.inlined and not is_swallowed
    inner = cx.but(out=[], trail=[], frame_may_outlive=True, handled=True, is_exposed=is_exposed)
    fill(inner)
    if inner.is_exposed:  # its statements get handlers of their own
        return inner.out
    converts = unit.generators > generators
    if cx.in_model:  # a builtin shows the exception to no one, but it may look for StopIteration
        cx.temps += inner.trail
        return [wrap(cx, inner.out, [], BELOW, True, at)] if converts else inner.out
    if is_swallowed and not (converts or inner.trail):
        return inner.out
    return [wrap(cx, inner.out, inner.trail, None if is_swallowed else ENTER, converts, at)]


def swallowing(cx: Cursor, at: Place) -> ast.stmt:
    """The first statement of a handler whose `try` was `watched` as swallowed."""
    operands: list[ast.expr] = [nodes.constant(value, at) for value in (markers.TABLE, cx.frame.tag if cx.frame else 0)]
    return ast.Expr(nodes.call("restore_if_held", operands, at), **at)


def emit_handling(cx: Cursor, fill: Callable[[Cursor], object], at: Place) -> None:
    """Emit a `try` or `with` statement. In inlined code, an exception that leaves it gets its caller's entry back."""
    if cx.in_model or cx.handled or not cx.frame:
        fill(cx)
        return
    inner, generators = cx.branch(), cx.unit.generators
    fill(inner)
    scope = cx.frame.scope
    converts = scope.is_generator or scope.is_async or cx.unit.generators > generators
    cx.emit(wrap(cx, inner.out, [], LEAVE, converts, at))
