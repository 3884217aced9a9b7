"""The objects that a generated program finds in its globals. They log effects and inject disturbances.

Programs reach them by subscript (`VALUE[3]`) or as `LOG.append`, so they add no unseen call and no source to optimize.
"""

import builtins
import functools
import operator
import sys
import types
from collections import Counter
from typing import NamedTuple

from tests.oracle import ADDRESS, describe

MOST_EVENTS = 1500


class Exhausted(BaseException):
    """The program ran for too long."""


class Disturbance(NamedTuple):
    event: int  # counted from 1
    action: str  # a key of ACTIONS
    name: str


class Checkpoint(NamedTuple):
    alive: frozenset  # serials of the objects, made since the function was entered, that still live
    cleanups: Counter
    after_error: bool


class Subscript:
    def __init__(self, function):
        self.function = function

    def __getitem__(self, key):
        return self.function(key)


class Tracked:
    def __init__(self, world, content):
        self.world, self.content = world, content
        self.serial = world.made = world.made + 1
        world.alive.add(self.serial)

    def __del__(self):
        self.world.alive.discard(self.serial)

    def __repr__(self):
        return f"{type(self).__name__}({self.content!r})"

    def log(self, *what):
        self.world.event((self, *what))


class Value(Tracked):
    """A number that logs everything done to it."""

    def __bool__(self):
        self.log("bool")
        return bool(self.content)

    def __hash__(self):
        self.log("hash")
        return hash(self.content)

    def __index__(self):
        self.log("index")
        return int(self.content)

    def __abs__(self):
        self.log("abs")
        return Value(self.world, abs(self.content))


def add_operator(name, function, reflected=False):
    def method(self, other):
        self.log(name, other)
        operands = self.content, other.content if isinstance(other, Value) else other
        return Value(self.world, function(*(reversed(operands) if reflected else operands)))

    setattr(Value, f"__{name}__", method)


for _name in ("add", "sub", "mul", "mod", "floordiv", "iadd", "isub", "lt", "le", "gt", "ge", "eq", "ne"):
    add_operator(_name, getattr(operator, _name))
for _name in ("add", "sub", "mul", "mod", "floordiv"):
    add_operator("r" + _name, getattr(operator, _name), reflected=True)


class Items(Tracked):
    def __iter__(self):
        self.log("iter")
        return Cursor(self.world, list(self.content))


class Cursor(Tracked):
    def __iter__(self):
        self.log("iter")
        return self

    def __next__(self):
        self.log("next")
        if not self.content:
            raise StopIteration
        return self.content.pop(0)

    def __aiter__(self):
        return self

    async def __anext__(self):
        await pause(self)
        if not self.content:
            raise StopAsyncIteration
        return self.content.pop(0)


class Manager(Tracked):
    swallows = False

    def __enter__(self):
        self.log("enter")
        return self.content

    def __exit__(self, kind, error, traceback):
        self.world.event(error)
        return self.swallows

    async def __aenter__(self):
        return await pause(self.__enter__())

    async def __aexit__(self, *details):
        return await pause(self.__exit__(*details))


class Swallow(Manager):
    swallows = True


class Closing(Tracked):
    def __enter__(self):
        self.log("enter")

    def __exit__(self, *details):
        self.world.cleanups[self.content] += 1


class Held(Tracked):
    def __init__(self, world, tag):
        super().__init__(world, tag)
        world.held[tag] += 1

    def __del__(self):
        super().__del__()
        self.world.held[self.content] -= 1


@types.coroutine
def pause(value):
    yield value
    return value


class World:
    def __init__(self, disturbance=None, compare_signatures=True):
        self.disturbance = disturbance
        self.compare_signatures = compare_signatures
        self.log, self.checkpoints, self.escaped = [], [], []
        self.events = self.made = self.errors = 0
        self.alive, self.entered = set(), {}
        self.held, self.cleanups, self.fuel = Counter(), Counter(), Counter()
        tracked = {"VALUE": Value, "ITEMS": Items, "MANAGER": Manager, "SWALLOW": Swallow, "CLOSING": Closing}
        subscripts = {
            **{name: functools.partial(kind, self) for name, kind in tracked.items()},
            "HELD": lambda tag: Held(self, tag),
            "HOLDERS": lambda tag: (Held(self, tag) for _ in range(2)),
            "STILL": self.still_held,
            "STREAM": lambda items: Cursor(self, list(items)),
            "PAUSE": pause,
            "RUN": self.run,
            "SHOW": self.show,
            "FUEL": self.burn,
            "ENTER": lambda function: self.entered.update({function: self.made}),
            "LIVE": self.checkpoint,
            "CLEANUP": lambda tag: self.cleanups.update([tag]),
            "ESCAPE": self.escape,
            "CALL_ESCAPED": lambda _: [call(function) for function, call in self.escaped[:4]],
        }
        self.namespace = {name: Subscript(function) for name, function in subscripts.items()}
        self.namespace.update(
            __name__="sample",
            __builtins__=vars(builtins).copy(),
            LOG=types.SimpleNamespace(append=self.event),
            REPORT=types.SimpleNamespace(info=lambda _: self.event(sorted(sys._getframe(1).f_locals))),
            UNSEEN=lambda value: self.event(list(value) if isinstance(value, types.GeneratorType) else value),
        )

    def record(self, what):
        if isinstance(what, BaseException):
            self.errors += 1
            self.log += describe(what)
        else:
            self.log.append(ADDRESS.sub("", repr(what)))

    def event(self, what):
        self.record(what)
        self.events += 1
        if self.events > MOST_EVENTS:
            raise Exhausted
        if self.disturbance and self.disturbance.event == self.events:
            self.log.append(f"disturbance: {self.disturbance.action} {self.disturbance.name}")
            ACTIONS[self.disturbance.action](self, self.disturbance.name)

    def show(self, what):
        self.event(what)
        return self.events % 3

    def burn(self, loop):
        self.event("fuel")
        self.fuel[loop] += 1
        return self.fuel[loop] % 3

    def still_held(self, tag):
        self.log.append("held" if self.held[tag] else "released early")
        return 1

    def checkpoint(self, function):
        """Objects older than the call are left out: the caller's statement, which may release them, is not over."""
        since = self.entered.get(function, self.made) if function else 0
        alive = frozenset(serial for serial in self.alive if serial > since)
        self.checkpoints.append(Checkpoint(alive, Counter() if function else self.cleanups.copy(), self.errors > 0))

    def run(self, resumable):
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
                self.event(yielded)
                resume, sent = resumable.send, None if self.events % 8 else 2
            except BaseException as error:
                resume, sent = resumable.throw, error

    def escape(self, function_and_call):
        function, _ = function_and_call
        facts = [function.__name__, function.__qualname__, function.__doc__]
        if self.compare_signatures:
            code = function.__code__
            facts += [code.co_firstlineno, code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]]
            facts += [function.__defaults__, function.__kwdefaults__, function.__annotations__, sorted(vars(function))]
            # Only a variable bound to a literal may lose its cell, and a parameter is not one.
            facts.append([name for name in code.co_freevars if name[0] in "pq"])
            facts.append([function is earlier for earlier, _ in self.escaped[-4:]])
        self.escaped.append(function_and_call)
        self.event(facts)

    def spy_on(self, original):
        def spy(*args, **kwargs):
            self.record(("patched", args, kwargs))
            return original(*args, **kwargs)

        return spy


def raise_error(world, name):
    world.errors += 1
    raise getattr(builtins, name)("injected")


def patch_builtin(world, name):
    world.namespace["__builtins__"][name] = world.spy_on(getattr(builtins, name))


def patch_global(world, name):
    if original := world.namespace.get(name, getattr(builtins, name, None)):
        world.namespace[name] = world.spy_on(original)


def patch_functools(world, name):
    setattr(functools, name, world.spy_on(getattr(functools, name)))


def replace_code(world, name):
    function = world.namespace.get(name)
    if isinstance(function, types.FunctionType) and not function.__closure__:
        function.__code__ = (lambda *args, **kwargs: 3).__code__


def replace_defaults(world, name):
    function = world.namespace.get(name)
    if isinstance(function, types.FunctionType):
        function.__defaults__ = (4,) * len(function.__defaults__ or "1")
        function.__kwdefaults__ = dict.fromkeys(function.__kwdefaults__ or (), 4)


def remove_builtins(world, kept):
    """Optimized code may not look up a builtin that its source does not mention."""
    namespace = world.namespace["__builtins__"]
    for name in namespace.keys() - set(kept.split()):
        if not name.startswith("__"):
            del namespace[name]


ACTIONS = {
    action.__name__: action
    for action in (
        raise_error,
        patch_builtin,
        patch_global,
        patch_functools,
        replace_code,
        replace_defaults,
        remove_builtins,
    )
}
