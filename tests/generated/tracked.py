"""Objects that tell their world what is done to them, and when they are released."""

import functools
import operator
import types


class Tracked:
    def __init__(self, world, content):
        self.world, self.content = world, content
        self.serial = world.made = world.made + 1

    def __del__(self):
        self.world.released.append(self.serial)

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
        self.world.open_block(self.content)

    def __exit__(self, *details):
        self.world.close_block(self.content)


class Fresh(Tracked):
    """Unlike `Items`, it keeps no item alive, and its iterator does not keep it alive."""

    def __iter__(self):
        self.log("iter")
        return map(functools.partial(Value, self.world), range(self.content))


class Foreign(Tracked):
    """Has the methods of the programs' `Shelf`, with other meanings."""

    def each(self, block):
        self.log("each")
        block(self.content)

    def first(self, test, default=0):
        self.log("first")
        return test(default)

    def weigh(self, scale):
        self.log("weigh")
        return scale(self.content)

    def walk(self):
        self.log("walk")
        return Cursor(self.world, [self.content])


@types.coroutine
def pause(value):
    yield value
    return value
