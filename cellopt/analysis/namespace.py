"""The names that the body of a module or of a class binds, and what it binds them to."""

import builtins
from opcode import opmap
from types import CodeType

from cellopt.analysis.instructions import IMPORT_NAME, LOAD_ATTR, LOAD_CONST, Instructions

STORE_NAME, STORE_GLOBAL, LOAD_NAME = opmap["STORE_NAME"], opmap["STORE_GLOBAL"], opmap["LOAD_NAME"]
IMPORT_FROM = opmap["IMPORT_FROM"]
BUILD_TUPLE, BUILD_LIST, LIST_EXTEND = opmap["BUILD_TUPLE"], opmap["BUILD_LIST"], opmap["LIST_EXTEND"]

CONSTANT_LOADS = [opmap[name] for name in ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT") if name in opmap]
EXCEPTIONS = frozenset(
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException) and value.__module__ == "builtins"
)
# Written out, since programs add to `builtins`, and optimized code must be the same on every run.
BUILTIN_NAMES = EXCEPTIONS | frozenset(
    "Ellipsis NotImplemented abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr "
    "classmethod compile complex copyright credits delattr dict dir divmod enumerate eval exec exit filter float "
    "format frozendict frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter len "
    "license list locals map max memoryview min next object oct open ord pow print property quit range repr reversed "
    "round sentinel set setattr slice sorted staticmethod str sum super tuple type vars zip".split()
)


class Namespace:
    def __init__(self, code: CodeType) -> None:
        self.assigned: dict[str, int] = {}  # how many statements bind each name
        self.imports: dict[str, str] = {}  # the dotted origin of each name that an import binds
        self.modules: set[str] = set()  # bound by `import a`, and so certainly a module
        self.mixed: set[str] = set()  # bound to more than one origin, or also by something other than an import
        self.aliases: dict[str, str] = {}  # for `a = b` and `a = m.b`, the `b`
        self.lengths: dict[str, int] = {}  # of the tuples and lists that are written out, and not empty
        self.literals: set[str] = set()  # bound only to constants
        self._origins: dict[str, str] = {}
        body = Instructions(code)
        imports = {index: body.imported(index) for index in body.find(IMPORT_NAME)}
        self.imports_everything = any(found.members == ("*",) for found in imports.values())
        for store in (*body.find(STORE_NAME), *body.find(STORE_GLOBAL)):
            name, source = body.name(store), body.before(store)
            operation, origin = body.operations[source], ""
            if operation in (IMPORT_NAME, IMPORT_FROM):
                module, members = imports[body.operations.rfind(IMPORT_NAME, 0, store)]
                if members:
                    origin = f"{module}.{body.name(source)}"
                else:
                    # `import a.b` binds `a`. `import a.b as c` goes on to fetch `b`.
                    origin = module.partition(".")[0] if operation == IMPORT_NAME else module
                    self.modules.add(name)
                self.imports[name] = origin
            elif operation in (LOAD_NAME, LOAD_ATTR):
                self.aliases[name] = body.name(source)
            elif length := _display_length(body, source):
                self.lengths[name] = length
            if operation in CONSTANT_LOADS and (name in self.literals or name not in self.assigned):
                self.literals.add(name)
            else:
                self.literals.discard(name)
            self.assigned[name] = self.assigned.get(name, 0) + 1
            if self._origins.setdefault(name, origin) != origin:
                self.mixed.add(name)


def _display_length(body: Instructions, index: int) -> int:
    """Of the tuple or list that the instruction at `index` finishes; 0 if it makes none."""
    if body.operations[index] in (BUILD_TUPLE, BUILD_LIST):
        return body.argument(index)
    index = body.before(index) if body.operations[index] == LIST_EXTEND else index
    items = body.code.co_consts[body.argument(index)] if body.operations[index] == LOAD_CONST else None
    return len(items) if type(items) is tuple else 0
