"""The callables that cellopt has a model of, or can hand a lifted generator to. A new one is one row and one model."""


class Known:
    def __init__(
        self,
        origin: str,
        model: str = "",
        *,
        defined_in: str = "",
        callback: "tuple[str, int] | None" = None,
        is_adapter: bool = False,
        drains: bool = False,
    ) -> None:
        self.origin = origin  # the dotted name under which programs import it
        module, _, self.name = origin.rpartition(".")  # the runtime holds the expected object under `name`
        self.defined_in = defined_in or module
        self.model = model  # a function in `rewrite.fuse.models`
        self.callback = (
            callback  # the model's parameter for a function that can be inlined, and how many arguments that gets
        )
        self.is_adapter = is_adapter  # its result is an iterator, so its model is a generator
        self.drains = drains  # it runs a generator to its end, and keeps no reference to it


ROWS = (
    Known("builtins.any", "any_"),
    Known("builtins.all", "all_"),
    Known("builtins.next", "next_"),
    Known("builtins.list", "list_"),
    Known("builtins.tuple", "tuple_"),
    Known("builtins.set", "set_"),
    Known("builtins.dict", "dict_", drains=True),
    Known("builtins.sorted", "sorted_"),
    Known("builtins.min", "extreme", callback=("key", 1), drains=True),
    Known("builtins.max", "extreme", callback=("key", 1), drains=True),
    Known("builtins.sum", drains=True),  # `rewrite.fuse.sums` picks one of several models
    Known("builtins.frozenset", drains=True),
    Known("builtins.bytes", drains=True),
    Known("builtins.bytearray", drains=True),
    Known("builtins.map", "map_", callback=("function", 1), is_adapter=True),
    Known("builtins.filter", "filter_", callback=("function", 1), is_adapter=True),
    Known("builtins.enumerate", "enumerate_", is_adapter=True),
    Known("functools.reduce", "reduce_", defined_in="_functools", callback=("function", 2)),
)
KNOWN = {known.origin: known for known in ROWS}
