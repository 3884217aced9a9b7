"""The callables that cellopt has a model of, or can hand a lifted generator to. A new one is one row and one model."""

# The runtime is loaded at every start, and imports no other module for the sake of a row.
LOADED = ("builtins", "itertools", "_functools")


class Known:
    def __init__(
        self,
        origin: str,
        model: str = "",
        *,
        defined_in: str = "",
        settings: "dict[str, object] | None" = None,
        callback: "tuple[str, int] | None" = None,
        is_adapter: bool = False,
        drains: bool = False,
        takes_start: bool = False,
    ) -> None:
        self.origin = origin  # the dotted name under which programs import it
        module, _, self.name = origin.rpartition(".")  # the runtime holds the expected object under `name`
        self.defined_in = defined_in or module  # what its `__module__` says; it must be written in C
        self.is_loaded = self.defined_in in LOADED  # if not, the runtime adopts it from the first guard that meets it
        self.model = model  # a function in `rewrite.fuse.models`
        self.settings = settings or {}  # values for the model's parameters that start with `__`
        # The model's parameter for a function that can be inlined, and how many arguments that gets.
        self.callback = callback
        self.is_adapter = is_adapter  # its result is an iterator, so its model is a generator
        self.drains = drains  # it runs a generator to its end, and keeps no reference to it
        self.takes_start = takes_start  # it does so with a second positional argument too


ROWS = (
    Known("builtins.any", "any_"),
    Known("builtins.all", "all_"),
    Known("builtins.next", "next_"),
    Known("builtins.list", "list_"),
    Known("builtins.tuple", "tuple_"),
    Known("builtins.set", "set_"),
    Known("builtins.dict", "dict_", drains=True),
    Known("builtins.sorted", "sorted_"),
    Known("builtins.min", "extreme", settings={"smallest": True}, callback=("key", 1), drains=True),
    Known("builtins.max", "extreme", settings={"smallest": False}, callback=("key", 1), drains=True),
    Known("builtins.sum", drains=True, takes_start=True),  # `rewrite.fuse.sums` picks one of several models
    Known("builtins.frozenset", drains=True),
    Known("builtins.bytes", drains=True),
    Known("builtins.bytearray", drains=True),
    Known("builtins.map", "map_", callback=("function", 1), is_adapter=True),
    Known("builtins.filter", "filter_", callback=("function", 1), is_adapter=True),
    Known("builtins.enumerate", "enumerate_", is_adapter=True),
    Known("functools.reduce", "reduce_", defined_in="_functools", callback=("function", 2)),
    Known("collections.deque", "deque_"),
    Known("math.prod", "prod_"),
    Known("itertools.takewhile", "takewhile_", callback=("function", 1), is_adapter=True),
)
KNOWN = {known.origin: known for known in ROWS}
