"""A module's functions, classes and imports, read from its plain code. Only what is asked for is worked out."""

import __future__

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from opcode import opmap
from types import CodeType

from cellopt.analysis.answers import Answers
from cellopt.analysis.generators import may_give_generator
from cellopt.analysis.instructions import CO_OPTIMIZED, IMPORT_NAME, LOAD_CONST, Instructions
from cellopt.analysis.instructions import nested_code as nested_code
from cellopt.analysis.namespace import BUILTIN_NAMES, STORE_GLOBAL, Namespace
from cellopt.analysis.parsing import Span, parse_definition
from cellopt.analysis.passing import Passing
from cellopt.analysis.scopes import Facts, Function, Scope, mangled
from cellopt.analysis.walk import analyse
from cellopt.constant_keys import constant_key as constant_key
from cellopt.limits import Declined
from cellopt.quiet import compile_quietly

FUTURE_FLAGS = __future__.annotations.compiler_flag | __future__.barry_as_FLUFL.compiler_flag
SHARED_KINDS = (int, float, complex, str, bytes, tuple, frozenset)
OTHER_COLLECTIONS = frozenset("deque Counter defaultdict OrderedDict array bytearray".split())
BLOCK_FIELDS = ("body", "orelse", "finalbody", "handlers", "cases")
GENERIC = "<generic parameters of "  # starts the name of the code that holds a definition with type parameters


def shared_constants(code: CodeType) -> dict[bytes | int, object]:
    """The constants in `code` that the compiler merges with equal ones, by `constant_key`."""
    found = [constant for inner in nested_code(code) for constant in inner.co_consts]
    for constant in found:
        found += constant if type(constant) is tuple else ()
    return {constant_key(constant): constant for constant in found if type(constant) in SHARED_KINDS}


class Definition:
    """A class, or a function that is written straight in the module or in a class."""

    def __init__(
        self,
        module: "Module",
        code: CodeType,
        path: tuple[int, ...],
        holders: tuple[CodeType, ...],
        owners: tuple["Definition", ...],
    ) -> None:
        self.module = module
        self.code = code
        self.path = path  # indexes into `co_consts`, from the module's plain code down
        self.holders = holders  # the code that those indexes are into
        self.is_class = _is_class(code)
        self.classes = tuple([holder.co_name for holder in holders[1:] if _is_class(holder)])
        self.owners = owners  # the definitions around it that are functions, outermost first
        self.is_local = bool(owners)  # it is a class inside a function, or is in such a class

    @property
    def span(self) -> Span:
        unknown = Span(self.code.co_firstlineno, self.code.co_firstlineno, -1, -1)
        return self.module.spans(self.holders[-1]).get(self.path[-1], unknown)

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def end_line(self) -> int:
        return self.span.end_line

    @property
    def column(self) -> int:
        return self.span.column

    @property
    def names(self) -> set[str]:
        """Every global, attribute and imported name that it mentions."""
        return {name for code in nested_code(self.code) for name in code.co_names}

    @property
    def is_argument(self) -> bool:
        """It is a lambda that is written among the arguments of a call."""
        return self.code.co_name == "<lambda>" and self.module.passing(self.holders[-1]).is_argument(self.span)

    @property
    def is_passed_by_name(self) -> bool:
        """It is a lambda in a variable, which the code that makes it then passes to a call."""
        return self.code.co_name == "<lambda>" and self.module.passing(self.holders[-1]).is_passed(self.path[-1])

    @cached_property
    def node(self) -> Function | ast.ClassDef:
        if self.column < 0:
            raise Declined("it is never run, or was compiled without columns")
        edited = self.module.edited.get((self.line, self.column))
        return edited or parse_definition(self.module.lines, self.code, self.span, self.module.flags)

    @cached_property
    def scope(self) -> Scope:
        assert isinstance(self.node, Function)
        return self.analyse(self.node)

    def analyse(self, node: Function) -> Scope:
        class_name = self.classes[-1] if self.classes else ""
        scope = analyse(node, self.code.co_qualname, self.code.co_freevars, class_name, self.module.string_annotations)
        self.module.analysed[scope.facts] = self
        return scope

    @contextmanager
    def parsed_briefly(self) -> Iterator[None]:
        """A tree that is first needed in this block is dropped after it: all of a module's would fill the memory."""
        was_parsed = "node" in vars(self)
        try:
            yield
        finally:
            if not was_parsed:
                vars(self).pop("node", None)
                vars(self).pop("scope", None)


class Module:
    def __init__(self, source: str, code: CodeType, edited: dict[tuple[int, int], Function] | None = None) -> None:
        """`edited` has the trees, by line and column, of functions whose code no longer matches `source`."""
        self.edited = edited or {}
        self.source = source
        self.code = code
        self.flags = code.co_flags & FUTURE_FLAGS
        self.string_annotations = bool(code.co_flags & __future__.annotations.compiler_flag)
        self.analysed: Answers[Facts, Definition] = Answers()
        self._spans: dict[int, dict[int, Span]] = {}
        self._passing: dict[int, Passing] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    @cached_property
    def all_code(self) -> list[CodeType]:
        return nested_code(self.code)

    @cached_property
    def names(self) -> set[str]:
        """Every global, attribute and imported name that it mentions."""
        return set[str]().union(*[code.co_names for code in self.all_code])

    # Definitions

    @cached_property
    def definitions(self) -> list[Definition]:
        """Each comes before those that it holds."""
        return list(self._definitions_in((self.code,), (), (), False))

    def _definitions_in(
        self, holders: tuple[CodeType, ...], path: tuple[int, ...], owners: tuple[Definition, ...], in_function: bool
    ) -> Iterator[Definition]:
        for index, code in enumerate(holders[-1].co_consts):
            if type(code) is not CodeType:
                continue
            inner_owners = owners
            if _is_class(code) or not in_function and _is_written(code, holders[-1]):
                yield (found := Definition(self, code, (*path, index), holders, owners))
                inner_owners = owners if found.is_class else (*owners, found)
            if CodeType in map(type, code.co_consts):
                is_inside = in_function if code.co_name.startswith(GENERIC) else not _is_class(code)
                yield from self._definitions_in((*holders, code), (*path, index), inner_owners, is_inside)

    @cached_property
    def functions(self) -> list[Definition]:
        return [definition for definition in self.definitions if not definition.is_class]

    @cached_property
    def lambdas(self) -> dict[tuple[int, int], Definition]:
        """By line and column."""
        return {(each.line, each.column): each for each in self.functions if each.code.co_name == "<lambda>"}

    @cached_property
    def globals(self) -> dict[str, Definition]:
        """The functions and classes whose name no other statement of the top level binds."""
        return {
            definition.code.co_name: definition
            for definition in self.definitions
            if not (definition.classes or definition.is_local) and self.assigned.get(definition.code.co_name) == 1
        }

    @cached_property
    def methods(self) -> dict[str, list[Definition]]:
        """By the name of the attribute, which for `__name` includes the class."""
        found: dict[str, list[Definition]] = {}
        for function in self.functions:
            if function.classes:
                found.setdefault(mangled(function.code.co_name, function.classes[-1]), []).append(function)
        return found

    @cached_property
    def method_names(self) -> set[str]:
        return {function.code.co_name for function in self.functions if function.classes}

    @cached_property
    def generator_methods(self) -> set[str]:
        """The names of the methods that may give a generator: as attributes, so private ones are mangled."""
        return {name for name, found in self.methods.items() if any(may_give_generator(each.code) for each in found)}

    def members(self, cls: Definition) -> list[Definition]:
        """The functions in the body of a class."""
        return self._members.get(id(cls.code), [])

    @cached_property
    def _members(self) -> dict[int, list[Definition]]:
        found: dict[int, list[Definition]] = {}
        for function in self.functions:
            holder = next(code for code in reversed(function.holders) if not code.co_name.startswith(GENERIC))
            found.setdefault(id(holder), []).append(function)
        return found

    def passing(self, holder: CodeType) -> Passing:
        if id(holder) not in self._passing:
            self._passing[id(holder)] = Passing(holder)
        return self._passing[id(holder)]

    def spans(self, holder: CodeType) -> dict[int, Span]:
        """Where the code among the constants of `holder` is written, by index."""
        if id(holder) not in self._spans:
            body, positions = Instructions(holder), list(holder.co_positions())
            loads = ((body.argument(index), positions[index]) for index in body.find(LOAD_CONST))
            self._spans[id(holder)] = {
                constant: Span(*position)  # type: ignore[arg-type]
                for constant, position in loads
                if type(holder.co_consts[constant]) is CodeType and None not in position
            }
        return self._spans[id(holder)]

    @cached_property
    def has_template_strings(self) -> bool:
        operation = opmap.get("BUILD_INTERPOLATION")
        return operation is not None and any(operation in code.co_code[::2] for code in self.all_code)

    @cached_property
    def mentions_code_attribute(self) -> bool:
        """Then a call that is seen may still give a function new code."""
        return self.mentions("__code__")

    def mentions(self, name: str) -> bool:
        """As a global, as an attribute or in quotes."""
        return name in self.names or name in self._strings

    @cached_property
    def _strings(self) -> set[str]:
        return {constant for code in self.all_code for constant in code.co_consts if type(constant) is str}

    # Globals

    @cached_property
    def namespace(self) -> Namespace:
        return Namespace(self.code)

    @property
    def imports(self) -> dict[str, str]:
        """Each global that an import at the top level binds. `origin` says what it can be taken for."""
        return self.namespace.imports

    @property
    def assigned(self) -> dict[str, int]:
        """How many statements of the top level bind each global."""
        return self.namespace.assigned

    @cached_property
    def assigned_inside(self) -> set[str]:
        """The globals that its functions and classes bind."""
        holders = (code for code in self.all_code[1:] if STORE_GLOBAL in code.co_code[::2])
        return {name for code in holders for name in Instructions(code).names(STORE_GLOBAL)}

    def hides(self, name: str) -> bool:
        """A variable of this name would hide a builtin or a global from code that looks names up in its frame."""
        is_bound = name in self.assigned or name in self.assigned_inside or self.namespace.imports_everything
        return is_bound or name in BUILTIN_NAMES or name[:2] == "__" == name[-2:]

    def origin(self, node: ast.expr) -> str:
        """The dotted name that a global, or an attribute of an import, stands for; empty if that is not known."""
        base, attributes = dotted(node)
        if not isinstance(base, ast.Name) or base.id in self.namespace.mixed or base.id in self.assigned_inside:
            return ""
        if base.id in self.imports:
            return self.imports[base.id] + attributes
        return "" if attributes or base.id in self.assigned else f"builtins.{base.id}"

    @cached_property
    def packages(self) -> set[str]:
        """The top-level packages that it imports, inside functions too. A relative import gives the empty name."""
        bodies = (Instructions(code) for code in self.all_code if IMPORT_NAME in code.co_code[::2])
        return {body.imported(index).module.partition(".")[0] for body in bodies for index in body.find(IMPORT_NAME)}

    # What it does anywhere

    @cached_property
    def constants(self) -> dict[bytes | int, object]:
        return shared_constants(self.code)

    def parse(self) -> ast.Module:
        """The tree of the whole module. This is slow: first see in `names` whether there is anything to find."""
        tree: ast.Module = compile_quietly(self.source, ast.PyCF_ONLY_AST | self.flags)
        return tree

    @cached_property
    def other_collections(self) -> set[str]:
        """The variables and attributes that it gives a collection with an `extend` or `update` of its own."""
        found = set[str]()
        for node in () if OTHER_COLLECTIONS.isdisjoint(self.names) else _statements(self.parse()):
            if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Call):
                if last_name(node.value.func) in OTHER_COLLECTIONS:
                    found.update(map(last_name, node.targets if isinstance(node, ast.Assign) else [node.target]))
        return found - {""}

    @cached_property
    def writes_cells(self) -> bool:
        writes = opmap["STORE_ATTR"], opmap["DELETE_ATTR"]
        return any(
            "cell_contents" in code.co_consts  # for `setattr`
            or "cell_contents" in code.co_names
            and "cell_contents" in Instructions(code).names(*writes)
            for code in self.all_code
        )


def dotted(node: ast.expr) -> tuple[ast.expr, str]:
    """For `a.b.c`, the node of `a` and ".b.c"."""
    attributes = ""
    while isinstance(node, ast.Attribute):
        attributes = f".{node.attr}{attributes}"
        node = node.value
    return node, attributes


def last_name(node: ast.AST) -> str:
    """The `c` of `c` or of `a.b.c`; empty for any other node."""
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else ""


def _statements(tree: ast.Module) -> list[ast.AST]:
    """All the statements, handlers and cases in `tree`, without the cost of walking its expressions."""
    found: list[ast.AST] = [tree]
    for node in found:
        found += [inner for field in BLOCK_FIELDS for inner in getattr(node, field, ())]
    return found


def _is_class(code: CodeType) -> bool:
    return not code.co_flags & CO_OPTIMIZED


def _is_written(code: CodeType, holder: CodeType) -> bool:
    """A `def` or a lambda, and not a comprehension, an annotation or the bound of a type parameter."""
    if holder.co_name.startswith(GENERIC) and code.co_name != "<lambda>":
        if holder.co_name != f"{GENERIC}{code.co_name}>":
            return False
    has_hidden_parameter = code.co_varnames[:1] in ((".format",), (".0",))
    return not (has_hidden_parameter or code.co_name == "__annotate__" or code.co_name.startswith(GENERIC))
