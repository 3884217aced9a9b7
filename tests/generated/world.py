"""The names that a generated program finds in its globals, and the record of what it did with them.

Programs reach most of them by subscript (`VALUE[3]`) or as `LOG.append`, so they add no unseen call and no source to
optimize. The only unseen calls are `UNSEEN(...)`, `REPORT.info(...)` and the methods of `FOREIGN[...]`.
"""

import builtins
import contextlib
import functools
import gc
import sys
import types
from collections import Counter

from tests.generated import frames, lifetimes, tracked
from tests.generated.disturbances import ACTIONS
from tests.oracle import describe, execute

MOST_EVENTS = 500
MOST_VIEWS = 16  # of frames, which are slow to take
TRACKED = {
    "VALUE": tracked.Value,
    "ITEMS": tracked.Items,
    "FRESH": tracked.Fresh,
    "FOREIGN": tracked.Foreign,
    "MANAGER": tracked.Manager,
    "SWALLOW": tracked.Swallow,
    "CLOSING": tracked.Closing,
}


class Exhausted(BaseException):
    """The program ran for too long."""


class Subscript:
    def __init__(self, function):
        self.function = function

    def __getitem__(self, key):
        return self.function(key)


class World:
    def __init__(self, disturbance=None, rewrite_signatures=False, switched_on=True, sweep_at=None):
        self.disturbance = disturbance
        self.rewrite_signatures = rewrite_signatures
        self.sweep_at = sweep_at  # a moment
        self.swept = None
        self.log, self.moments, self.views, self.left_frames = [], [], [], []
        self.released = []  # the serial of each object, and (tag, count) for each cleanup
        self.opened, self.closed, self.fuel = Counter(), Counter(), Counter()
        self.events = self.made = self.errors = 0
        self.escaped = []
        self.caller = None  # the frame that is making an unseen call
        self.loops_at_patch = []  # positions, from `frames.places_of_possibly_seen_loops`
        self.holds_snapshots = False  # a tracer has made frames keep old values alive
        self.undo = contextlib.ExitStack()
        subscripts = {
            **{name: functools.partial(kind, self) for name, kind in TRACKED.items()},
            "STREAM": lambda items: tracked.Cursor(self, list(items)),
            "PAUSE": tracked.pause,
            "RUN": self.drive,
            "SHOW": self.show,
            "FUEL": self.burn,
            "LIVE": lambda _: self.mark_moment(releases_are_due=True),
            "OPEN": self.open_block,
            "CLEANUP": self.close_block,
            "ESCAPE": self.escape,
            "CALL_ESCAPED": lambda _: [call(function) for function, call in self.escaped[:4]],
        }
        self.namespace = {name: Subscript(function) for name, function in subscripts.items()}
        self.namespace.update(
            __name__="__main__",
            __warningregistry__={},  # or else a coroutine that is never awaited would add it
            __builtins__=vars(builtins).copy(),
            LOG=types.SimpleNamespace(append=self.called),
            REPORT=types.SimpleNamespace(info=self.report),
            UNSEEN=self.unseen,
        )
        if not switched_on:
            self.namespace["__builtins__"].pop("__cellopt__", None)
        self.given = frozenset(self.namespace)

    def run(self, code):
        """Run a module's code, release everything, and return this world."""
        gc.disable()  # the collector would release cycles at moments that differ
        try:
            with self.undo, contextlib.suppress(Exhausted):
                self.record(execute(code, self.namespace))
                self.record({name: value for name, value in self.namespace.items() if name not in self.given})
        finally:
            self.escaped.clear()
            self.namespace = {}
            gc.collect(0)
            gc.enable()
        return self

    def record(self, what):
        if isinstance(what, BaseException):
            self.errors += 1
            self.log += describe(what)
            self.left_frames += frames.left_by(what)
        else:
            self.log.append(frames.show(what))

    def mark_moment(self, releases_are_due):
        if self.namespace:
            if len(self.moments) == self.sweep_at:
                self.swept = lifetimes.sweep(self)
            moment = len(self.released), releases_are_due, len(self.namespace), len(self.log)
            self.moments.append(lifetimes.Moment._make(moment))

    def event(self, what, releases_are_due=False):
        self.record(what)
        self.mark_moment(releases_are_due)
        self.events += 1
        if self.events > MOST_EVENTS:
            raise Exhausted
        if self.disturbance and self.disturbance.event == self.events and self.namespace:
            self.log.append(f"disturbance: {self.disturbance.action} {self.disturbance.name}")
            ACTIONS[self.disturbance.action](self, self.disturbance.name)

    def called(self, what):
        """An event at a call, `yield` or `await`, which nothing that plain Python has released may outlive."""
        self.event(what, releases_are_due=True)

    def called_unseen(self, what):
        self.caller = sys._getframe(2)
        try:
            if len(self.views) < MOST_VIEWS:
                self.views.append(frames.view(self.caller, self.events + 1, self.namespace, self.given))
            self.called(what)
        finally:
            self.caller = None

    def unseen(self, value):
        self.called_unseen(value)
        if isinstance(value, types.GeneratorType):
            code = value.gi_code
            self.event((list(value), () if self.rewrite_signatures else (code.co_code, code.co_freevars)))
        elif isinstance(value, types.FunctionType) and not self.rewrite_signatures:
            self.event((value.__code__.co_code, frames.function_facts(value)))
        return value

    def report(self, value):
        """Like a logger, it names its caller."""
        self.called_unseen((value, sys._getframe(1).f_code.co_qualname))
        return value

    def show(self, what):
        self.event(what)
        return self.events % 3

    def burn(self, loop):
        self.event("fuel")
        self.fuel[loop] += 1
        return self.fuel[loop] % 3

    def open_block(self, tag):
        self.opened[tag] += 1

    def close_block(self, tag):
        self.closed[tag] += 1
        self.released.append((tag, self.closed[tag]))

    def drive(self, resumable):
        """Drive a generator or coroutine to its end. An error injected between steps is thrown into it."""
        resume, sent = resumable.send, None
        while True:
            try:
                yielded = resume(sent)
            except StopIteration as stop:
                return stop.value or 0
            finally:
                sent = None  # a cycle through this frame would keep its callers' frames, which inlining may change
            try:
                self.called(yielded)
                resume, sent = resumable.send, None if self.events % 8 else 2
            except BaseException as error:
                resume, sent = resumable.throw, error

    def escape(self, function_and_call):
        function, _ = function_and_call
        facts = [function.__name__, function.__qualname__, function.__doc__]
        if not self.rewrite_signatures:
            facts += [frames.function_facts(function), function.__annotations__]
            facts.append([function is earlier for earlier, _ in self.escaped[-4:]])
        self.escaped.append(function_and_call)
        self.event(facts)
