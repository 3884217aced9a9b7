"""Answers the application. On spare cores, forks of this process optimize the modules that it is about to import."""

import gc
import os
import select
import socket
import sys
from collections.abc import Callable
from typing import NoReturn

from cellopt.hook.connection import Line
from cellopt.worker.answer import Reply, Request, answer
from cellopt.worker.forecast import Forecast

IDLE_SECONDS = 3
MOST_FORKS = 4  # the application, which compiles and runs each module, keeps up with no more


def main(application_path: list[str]) -> None:
    if os.fork():
        os._exit(0)
    sys.path[-1:] = [folder for folder in application_path if _holds_bytecode_library(folder)]
    gc.disable()  # syntax trees are many small objects, and all of them are garbage once the answer is sent
    crew = Crew()
    _serve(crew.answer, crew.work_until_asked)


def _serve(reply_to: Callable[[Request], Reply], is_asked: Callable[[Line], bool]) -> NoReturn:
    """Answer the requests on descriptor 0."""
    os.closerange(3, 65536)  # a pipe of the application, or a line to a fork, must end when its owner closes it
    line = Line(0)
    try:
        while is_asked(line):
            line.send(reply_to(line.receive()))
            gc.collect(0)
    except ConnectionError:
        pass  # the other end has gone
    os._exit(0)


class Crew:
    """The forks, which end when this process does. What they make stays in memory until the application asks for it."""

    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.vacancies = min(cores, MOST_FORKS) if cores > 1 else 0
        self.forecast = Forecast()
        self.free: list[Line] = []
        self.busy: dict[Line, Request] = {}
        self.replies: dict[Request, Reply] = {}

    def answer(self, request: Request) -> Reply:
        self.forecast.note(request)
        self._hand_out()
        while request in self.busy.values():
            self._collect([])
        return self.replies.pop(request, None) or answer(*request)

    def work_until_asked(self, application: Line) -> bool:
        """False once nothing has happened for a while."""
        while ready := self._collect([application]):
            if application in ready:
                return True
        return False

    def _collect(self, others: list[Line]) -> list[Line]:
        ready = select.select([*self.busy, *others], [], [], IDLE_SECONDS)[0]
        for line in self.busy.keys() & ready:
            request = self.busy.pop(line)
            try:
                self.replies[request] = line.receive()
                self.free.append(line)
            except ConnectionError:
                line.close()  # the fork has died; if its module is wanted, it is tried again here
        self._hand_out()
        return ready

    def _hand_out(self) -> None:
        while (self.free or self.vacancies) and (request := self.forecast.next()):
            try:
                line = self.free.pop() if self.free else self._fork()
                line.send(request)
            except OSError:
                self.vacancies = 0
            else:
                self.busy[line] = request

    def _fork(self) -> Line:
        self.vacancies -= 1
        ours, theirs = socket.socketpair()
        with ours, theirs:
            if not os.fork():
                try:
                    os.dup2(theirs.fileno(), 0)
                    _serve(lambda request: answer(*request), lambda line: True)
                finally:
                    os._exit(1)
            return Line(ours.detach())


def _holds_bytecode_library(folder: str) -> bool:
    """Told by its metadata, since the application may have a `bytecode.py` of its own."""
    try:
        return any(name.startswith("bytecode-") and name.endswith("-info") for name in os.listdir(folder))
    except OSError:
        return False
