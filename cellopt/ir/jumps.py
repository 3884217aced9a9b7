"""Turns `Labelled` and `Exit` into loops, `break` and `continue`, with a flag only where nothing else will do."""

import ast
from collections.abc import Callable
from typing import Any

from cellopt.ir import nodes
from cellopt.ir.nodes import Exit, Label, Labelled, Place, Unobservable

LOOPS = (ast.For, ast.AsyncFor, ast.While)
COMPOUND = (*LOOPS, ast.If, ast.With, ast.AsyncWith, ast.Try, ast.TryStar, ast.Match, Labelled, Unobservable)
Statements = list[ast.stmt]


class _Loop:
    def __init__(self) -> None:
        self.continues: set[Label] = set()
        self.breaks: list[tuple[Label, Statements, Place]] = []  # each with room for setting a flag before it


def resolve(statements: Statements, fresh: Callable[[str], str], written: Callable[[ast.AST], bool]) -> Statements:
    """`written` tells the statements that were taken over unchanged, which hold none of ours."""
    return _Resolver(fresh, written).suite(statements, set(), None)


def parts(node: ast.stmt) -> list[Any]:
    return [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]


def bodies(node: ast.stmt) -> list[Statements]:
    fields = ("body", "orelse", "finalbody")
    return [getattr(part, field) for part in parts(node) for field in fields if hasattr(part, field)]


def _ends(statements: Statements) -> bool:
    """Control never falls off the end."""
    last = statements[-1] if statements else None
    if isinstance(last, ast.If):
        return _ends(last.body) and _ends(last.orelse)
    return isinstance(last, Exit | ast.Return | ast.Raise)


class _Resolver:
    def __init__(self, fresh: Callable[[str], str], written: Callable[[ast.AST], bool]) -> None:
        self.fresh = fresh
        self.written = written

    def is_ours(self, node: ast.stmt) -> bool:
        return isinstance(node, COMPOUND) and not self.written(node)

    def exits_to(self, label: Label, node: ast.stmt) -> bool:
        if isinstance(node, Exit):
            return node.label is label
        return self.is_ours(node) and any(self.exits_to(label, inner) for body in bodies(node) for inner in body)

    def straighten(self, label: Label, statements: Statements) -> bool:
        """Move statements into `else` branches until every exit to `label` is at the end. False if that fails."""
        for index, node in enumerate(statements):
            if isinstance(node, Exit):
                del statements[index + 1 :]
                return True
            if not self.exits_to(label, node):
                continue
            if rest := statements[index + 1 :]:
                if isinstance(node, ast.If) and _ends(node.orelse):
                    node.body += rest
                elif isinstance(node, LOOPS) or isinstance(node, ast.If) and _ends(node.body):
                    node.orelse += rest
                else:
                    return False
                del statements[index + 1 :]
            if isinstance(node, LOOPS):
                return self.straighten(label, node.orelse)
            if isinstance(node, ast.Try | ast.TryStar):
                early = (node.body if node.orelse else []) + node.finalbody
                if any(self.exits_to(label, inner) for inner in early):
                    return False
            return all(self.straighten(label, body) for body in bodies(node))
        return True

    def suite(self, statements: Statements, fall: set[Label], loop: _Loop | None) -> Statements:
        """`fall` holds the labels that are reached by running off the end."""
        out: Statements = []
        for node in statements:
            after = fall if node is statements[-1] else set()
            if isinstance(node, Exit):
                return out + self.jump(node.label, fall, loop, node.at)
            if not self.is_ours(node) or isinstance(node, Unobservable):
                out.append(node)
            elif isinstance(node, Labelled):
                out += self.labelled(node, after, loop)
            elif isinstance(node, LOOPS):
                out += self.loop(node, after, loop)
            else:
                sealed = [handler.body for handler in node.handlers] if isinstance(node, ast.TryStar) else []
                for body in bodies(node):
                    if any(body is each for each in sealed):  # no jump may leave an `except*` block
                        body[:] = self.suite(body, set(), None)
                        continue
                    is_early = (
                        body is getattr(node, "finalbody", None)
                        or isinstance(node, ast.Try | ast.TryStar)
                        and (body is node.body and bool(node.orelse))
                    )
                    body[:] = self.suite(body, set() if is_early else after, loop)
                out.append(node)
        return out

    def labelled(self, node: Labelled, after: set[Label], loop: _Loop | None) -> Statements:
        if loop and after is loop.continues or self.straighten(node.label, node.body):
            after.add(node.label)
            return self.suite(node.body, after, loop)
        after.add(node.label)
        once = ast.While(nodes.constant(True, node.at), [*node.body, Exit(node.label, node.at)], [], **node.at)
        return self.loop(once, after, loop)

    def jump(self, label: Label, fall: set[Label], loop: _Loop | None, at: Place) -> Statements:
        if label in fall:
            return []
        assert loop
        if label in loop.continues:
            return [ast.Continue(**at)]
        room = Unobservable([])
        loop.breaks.append((label, room.body, at))
        return [room, ast.Break(**at)]

    def loop(self, node: ast.For | ast.AsyncFor | ast.While, after: set[Label], outer: _Loop | None) -> Statements:
        own, at = _Loop(), nodes.place_of(node)
        node.body = self.suite(node.body, own.continues, own)
        node.orelse = self.suite(node.orelse, after, outer)
        further = list(dict.fromkeys(label for label, _, _ in own.breaks if label not in after))
        if not further:
            return [node]
        onward = [self.jump(label, after, outer, at) for label in further]
        if (
            outer
            and after is outer.continues
            and len(further) == 1
            and all(label in further for label, _, _ in own.breaks)
        ):
            node.orelse.append(ast.Continue(**at))
            return [node, *onward[0]]
        flag = self.fresh("exit")
        for label, room, place in own.breaks:
            room.append(nodes.assign(flag, nodes.constant(label in further and further.index(label) + 1, place), place))
        # A `finally` block can cancel a `break`, so the flag is set on every way out.
        node.orelse.insert(0, nodes.assign(flag, nodes.constant(False, at), at))
        tests: Statements = []
        for number, jump in enumerate(onward, 1):
            test = ast.Compare(nodes.name(flag, at), [ast.Eq()], [nodes.constant(number, at)], **at)
            tests.append(nodes.when(test if len(further) > 1 else test.left, jump, [], at))
        return [node, *tests]
