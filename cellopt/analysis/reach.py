"""Follows calls from function to function, circles included, to see whether they lead to something."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from cellopt.analysis.answers import Answers

Node = TypeVar("Node")
Label = TypeVar("Label")


class Reach(Generic[Node, Label]):
    """Each node is looked at once, so the time is linear. An answer does not keep its node alive."""

    def __init__(self, edges: Callable[[Node], Iterable[tuple[Label, Node | None]]]) -> None:
        """`edges` gives the labelled edges of a node. One that ends in None is what is being looked for."""
        self._edges = edges
        self._answers: Answers[Node, Label | None] = Answers()

    def first_edge(self, start: Node) -> Label | None:
        """The label of an edge of `start` that leads there; None if none does."""
        if start not in self._answers:
            for node, label in self._explore(start).items():
                self._answers[node] = label
        return self._answers[start]

    def _explore(self, start: Node) -> dict[Node, Label | None]:
        answers: dict[Node, Label | None] = {start: None}
        callers: dict[Node, list[tuple[Label, Node]]] = {}
        waiting, leading = [start], []
        for node in waiting:
            onward = []
            for label, end in self._edges(node):
                if end is None or self._answers.get(end) is not None:
                    answers[node] = label
                    leading.append(node)
                    break
                if end not in self._answers:
                    onward.append((label, end))
            else:
                for label, end in onward:
                    callers.setdefault(end, []).append((label, node))
                    if end not in answers:
                        answers[end] = None
                        waiting.append(end)
        for node in leading:
            for label, caller in callers.get(node, ()):
                if answers[caller] is None:
                    answers[caller] = label
                    leading.append(caller)
        return answers
