"""What a tree cannot say, written as attributes with impossible names. `emit.assembler` replaces each of them."""

OPAQUE = "<opaque>"  # `value.<opaque>` is `value`, but the compiler may not fold it or jump through it
ITER = "<iter>"  # `for ... in items.<iter>`: a failure of `iter` has this position
ITER_NOW = "<iter now>"  # `items.<iter now>` is `iter(items)`, where an iterator takes one slot
OPENED = "<opened>"  # `for ... in iterator.<opened>`: no `iter`
EARLY = "<early>"  # `for ... in items.<early>` starts a generator function, and `iter` runs when that is called
NEXT = "<next>"  # a failure of `next` has this position
CELL = "<cell>"  # `name = value.<cell>` makes the variable's cell here, not at the start of the function
RAW = "<raw>"  # `name = None.<raw>` lets go of the cell itself
UNSET = "<unset>"  # `name = None.<unset>` leaves the variable unbound, whether or not it was bound or a cell
APPEND, ADD, PUT = "<append>", "<add>", "<put>"  # `[collection, value].<append>`, `[mapping, key, value].<put>`
TUPLE = "<tuple>"  # `items.<tuple>` makes a tuple of a list
SET = "<set>"  # `[].<set>` is an empty set
MOVE = "<move"  # `temp.<move temp>` also empties the variable
FORWARD = "<forward>"  # `f(**kwargs.<forward>)` does not copy the dict

# A collection stays on the stack from HOLD to TAKE. No exception handler may start between them.
HOLD = "<hold>"  # `[].<hold>`
PUSH = "<push"  # `[value].<push <append> 2>`, where the collection is second from the top
TAKE = "<take>"  # `name = None.<take>`

# `fold.entry` replaces these.
ENTRY = "<entry>"
RESUME = "<resume {}>"

# String constants that stand for other objects until the code is linked.
LINK = "\0cellopt:"
TABLE = "\0cellopt table"
