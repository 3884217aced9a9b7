"""`fuse` for a `for` statement over a stream: its body goes where the stream yields."""

import ast
from itertools import count

from cellopt import limits, versions
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Label, Labelled
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.inline import early
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.expressions import copied, expr
from cellopt.rewrite.lower.statements import loop_body, plain_loop, suite
from cellopt.rewrite.lower.streams import Stream, stream_of


def for_statement(cx: Cursor, node: ast.For) -> bool:
    stream = None if cx.in_model else stream_of(cx, node.iter)
    if not stream:
        return False
    is_guarded, at = stream.checks_code or bool(stream.guards(cx)), cx.at(node)
    growth = cx.facts.size[node] * (stream.copies + is_guarded - 1)
    may_leave = node in cx.facts.returning or any(statement in cx.facts.jumping for statement in node.body)
    if growth and (cx.facts.size[node] > limits.REPEATED_NODES or growth > cx.job.growth_left):
        cx.job.reasons[node.iter] = "the body of its loop is too big to copy"
        return False
    if stream.must_exhaust and (may_leave or node in cx.facts.suspending):
        return False
    cx.job.growth_left -= growth
    opening, tests = early.guards_of(cx, stream)
    if not tests:
        _fuse(cx, opening, node, stream)
        return True
    hit, miss = cx.branch(), guards.fallback(opening)
    _fuse(hit, opening, node, stream)
    cx.arrive(node)
    plain_loop(cx.but(out=miss.out, temps=miss.temps), node, expr(miss, node.iter))
    cx.temps += miss.temps
    cx.out += guards.choice(tests, hit.out, miss.out, at)
    return True


def _fuse(cx: Cursor, opening: Cursor, node: ast.For, stream: Stream) -> None:
    """`opening` has the values of what was evaluated before the guards."""
    copies = count(1)
    at, end, start = cx.at(node), Label(), cx.activation.node

    def body(producer: Cursor) -> None:
        if next(copies) > stream.copies:  # the fallback of a guard inside the generator
            cx.job.growth_left -= cx.facts.size[node]
        loop_body(cx.following(producer), node.body, end, at)
        cx.activation.node = start

    # The generator must be closed on the way out of a `return`, in its turn among `finally` blocks.
    needs_finally = node in cx.facts.returning and (cx.frame_may_outlive or cx.activation.inlined)
    steps = cx.but(out=[nodes.marker_statement(Kind.NO_HANDLER, at)]) if needs_finally else cx.branch()
    stream.open(opening.following(steps), False)
    stream.loop(steps, cx.at(node.iter) if versions.LOOP_BLAMES_ITERABLE else at, copied(cx, node.target), body)
    loop = [ast.Try(steps.out, [], [], [nodes.Release(list(cx.temps), at)], **at)] if needs_finally else steps.out
    after = cx.but(out=[*loop])
    if node.orelse:
        after.release(at)
        suite(after, node.orelse)
    cx.emit(Labelled(end, after.out, at))
