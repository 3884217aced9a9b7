"""Remembers answers about parts of a function, without keeping its tree alive."""

from _weakref import ref
from typing import Any, Generic, TypeVar

Subject = TypeVar("Subject")
Answer = TypeVar("Answer")


class Answers(Generic[Subject, Answer]):
    """A `WeakKeyDictionary` whose clean-up runs no Python code.

    The clean-up happens later, in the application. Python code there would print an error if the stack were full, and
    would swallow a Ctrl-C.
    """

    def __init__(self) -> None:
        self._answers: dict[Any, Answer] = {}

    def __contains__(self, subject: Subject) -> bool:
        return ref(subject) in self._answers

    def __getitem__(self, subject: Subject) -> Answer:
        return self._answers[ref(subject)]

    def __setitem__(self, subject: Subject, answer: Answer) -> None:
        self._answers[ref(subject, self._answers.pop)] = answer

    def get(self, subject: Subject) -> Answer | None:
        return self._answers.get(ref(subject))
