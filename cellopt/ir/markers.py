"""What a syntax tree cannot say, written as nodes that compile to instructions which `emit.markers` replaces."""

import ast
from enum import Enum
from typing import Any

RUNTIME = "__cellopt__"  # the one name that cellopt adds to `builtins`
LOOKUP, PROBE = f"{RUNTIME}.!", f"{RUNTIME}.?"  # how a `RuntimeName` starts; a class mangles no name with a dot
# How the hints of two kinds of temporary end, by which `ir.readable` tells them from inlined variables.
MADE, CHECKED = "<made>", "<checked>"
BOUND_TO = "<bound to>"  # the hint of the temporary for a method's first argument


class Kind(Enum):
    """Each value shows how the marker is used. `data` is what the marker carries besides its operand."""

    OPAQUE = "`value.<opaque>` is `value`, but the compiler may not fold it or jump through it"
    THEN_RELEASE = "`value.<then_release>` is `value`; once that is computed, the temporaries in `data` are unbound"
    CODE = "`None.<code>` is the finished code object of `data`, a definition or a unit"
    FORWARD = "`f(**kwargs.<forward>)` does not copy the dict"

    # A method is looked up as two values, a callable and its first argument. For any other attribute one is NULL.
    METHOD = "`bound_to, function = receiver.name.<method>` gives those; `data` is the temporary that may get NULL"
    IF_BOUND = "`name.<if_bound> is value` is a probe: in the test of a branch, it is false if `name` is unbound"
    OR_NULL = "`name.<or_null>` is NULL if `name` is unbound, and so is `None.<or_null>`"
    PAIR = "`[function, bound_to].<pair>(...)` calls those two values, and unbinds the temporaries in `data` first"

    ITER = "`for ... in items.<iter>`: a failure of `iter` has this position"
    NEXT = "`for ... in items.<next>`: a failure of `next` has this position"
    ITER_NOW = "`items.<iter_now>` is `iter(items)`, where an iterator takes one place on the stack"
    OPENED = "`for ... in iterator.<opened>` does not call `iter`"
    EARLY = "`for ... in items.<early>` starts a generator function, and `iter` runs when that is called"

    CELL = "`name = value.<cell>` makes the variable's cell here, not at the start of the function"
    EMPTY_CELL = "`name = None.<empty_cell>` does the same, and leaves the variable unbound"

    STORE_ITEM = "`[mapping, key, value].<store_item>` is `mapping[key] = value`, evaluated in the order shown"
    TUPLE = "`items.<tuple>` makes a tuple of a list"
    SET = "`[].<set>` is an empty set"

    # The compiler does not count what is held, so a handler that starts between HOLD and TAKE needs KEEP.
    # PUSH takes no lock, which is safe because no other code can reach the stack.
    HOLD = "`[].<hold>` leaves the collection on the stack"
    PUSH = "`[value].<push>` adds to it; `data` is its type, and how far down it is"
    KEEP = "`None.<keep>`: the handler of this statement leaves on the stack what the statement `data` holds"
    TAKE = "`name = None.<take>` takes it off"

    RELEASE = "`None.<release>` unbinds the temporaries in `data`"
    REGION = "`None.<region>`: an error in the region `data` goes to the same handler as one here would"
    NO_HANDLER = "`None.<no_handler>` starts a `try` whose `finally` runs on a `return`, but not on an error"
    ENTRY = "`None.<entry>`: the folded entry goes here"
    RESUME = "`None.<resume>`: folded calls go on here, at the statement whose index is `data`"


class Marker(ast.Attribute):
    """Compiles to a load of an attribute that no source can name. `ir.check` chooses that name."""

    kind: Kind
    data: Any


class RuntimeName(ast.Name):
    """An attribute of `builtins.__cellopt__`: an unpatched builtin, or a helper.

    Shipped code runs where that object is missing. So a guard starts with a *probe*, which then makes it fail, and
    the other lookups come only after a probe has succeeded.
    """

    attribute: str
    is_probe: bool
