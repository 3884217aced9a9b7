"""A module's functions, classes and imports, read from its plain code. Only what is asked for is parsed."""

import __future__

import ast
import inspect
import marshal
import re
from collections.abc import Iterator
from functools import cached_property
from opcode import opmap
from types import CodeType

from cellopt import limits, versions
from cellopt.analysis.scopes import Function, Scope
from cellopt.analysis.walk import analyse
from cellopt.quiet import compile_quietly

FUTURE_FLAGS = __future__.annotations.compiler_flag | __future__.barry_as_FLUFL.compiler_flag
EXTENDED_ARG, LOAD_CONST, IMPORT_NAME, IMPORT_FROM, STORE_NAME, STORE_GLOBAL = (
    opmap[name] for name in ("EXTENDED_ARG", "LOAD_CONST", "IMPORT_NAME", "IMPORT_FROM", "STORE_NAME", "STORE_GLOBAL")
)
LOAD_NAME, LOAD_ATTR = opmap["LOAD_NAME"], opmap["LOAD_ATTR"]
SHARED_KINDS = (int, float, complex, str, bytes, tuple, frozenset)
OTHER_COLLECTION = re.compile(
    r"\s*(?:\w+\.)*(\w+) *(?::[^=]*)?= *(?:\w+\.)?(?:deque|Counter|defaultdict|OrderedDict|array|bytearray)\("
)
IMPORT_STAR = opmap.get("IMPORT_STAR", opmap.get("CALL_INTRINSIC_1"))


def nested_code(code: CodeType) -> list[CodeType]:
    """`code` and all the code inside it."""
    found = [code]
    for outer in found:
        found += [constant for constant in outer.co_consts if type(constant) is CodeType]
    return found


def constant_key(constant: object) -> bytes | int:
    """Equal only for constants that the compiler would merge: not for 1 and True, or 0.0 and -0.0."""
    try:
        return marshal.dumps(constant, 2)  # type: ignore[arg-type]  # later formats depend on reference counts
    except ValueError:
        return id(constant)  # it holds a slice


def shared_constants(code: CodeType) -> dict[bytes | int, object]:
    """The constants in `code` that the compiler merges with equal ones, by `constant_key`."""
    found = [constant for inner in nested_code(code) for constant in inner.co_consts]
    for constant in found:
        found += constant if type(constant) is tuple else ()
    return {constant_key(constant): constant for constant in found if type(constant) in SHARED_KINDS}


class Definition:
    """A class, or a function that no other function holds."""

    def __init__(
        self, module: "Module", code: CodeType, path: tuple[int, ...], classes: tuple[str, ...], span: tuple[int, ...]
    ) -> None:
        self.module = module
        self.code = code
        self.path = path  # indexes into `co_consts`, from the module's code down
        self.classes = classes
        self.line, self.end_line, self.column, self.end_column = span
        self.is_class = not code.co_flags & inspect.CO_OPTIMIZED

    @cached_property
    def names(self) -> set[str]:
        """Every global, attribute and imported name that it mentions."""
        return {name for code in nested_code(self.code) for name in code.co_names}

    @cached_property
    def node(self) -> Function | ast.ClassDef:
        if edited := self.module.edited.get((self.line, self.column)):
            return edited
        first = self.code.co_firstlineno
        if self.end_line - first > limits.FUNCTION_LINES:
            raise limits.Declined(f"it is longer than {limits.FUNCTION_LINES} lines")
        lines = self.module.lines[first - 1 : self.end_line]
        opening = "if 1:" if self.column else ""
        if self.code.co_name == "<lambda>":
            lines[-1] = lines[-1].encode()[: self.end_column].decode() + ")"
            lines[0] = "(".ljust(self.column)[: self.column] + lines[0].encode()[self.column :].decode()
            opening = "" if self.column else "("
        text = "\n" * (first - 2) + (opening + "\n" if first > 1 else "") + "\n".join(lines) + "\n"
        try:
            statement = compile_quietly(text, ast.PyCF_ONLY_AST | self.module.flags).body[0]
        except SyntaxError:
            raise limits.Declined("its lines do not parse by themselves") from None
        if isinstance(statement, ast.If):
            statement = statement.body[0]
        node = statement.value if isinstance(statement, ast.Expr) else statement
        if not isinstance(node, Function | ast.ClassDef):
            raise limits.Declined("its lines do not parse by themselves")
        return node

    @cached_property
    def scope(self) -> Scope:
        assert isinstance(self.node, Function)
        return self.analyse(self.node)

    def analyse(self, node: Function) -> Scope:
        class_name = self.classes[-1] if self.classes else ""
        return analyse(node, self.code.co_qualname, self.code.co_freevars, class_name, self.module.string_annotations)


class Module:
    def __init__(self, source: str, code: CodeType, edited: dict[tuple[int, int], Function] | None = None) -> None:
        """`edited` has the trees, by line and column, of functions whose code no longer matches `source`."""
        self.edited = edited or {}
        self.source = source
        self.code = code
        self.lines = source.split("\n")
        self.flags = code.co_flags & FUTURE_FLAGS
        self.string_annotations = bool(code.co_flags & __future__.annotations.compiler_flag)
        self.imports: dict[str, str] = {}  # a global's dotted origin
        self.aliases: dict[str, str] = {}  # for `a = b` and `a = m.b`, the `b`
        self.assigned: dict[str, int] = {}  # how many statements bind a global
        self.definitions = list(self._scan(code, (), ()))
        self.functions = [definition for definition in self.definitions if not definition.is_class]
        self.globals = {
            definition.code.co_name: definition
            for definition in self.definitions
            if not definition.classes and self.assigned.get(definition.code.co_name) == 1
        }

    def _scan(self, code: CodeType, path: tuple[int, ...], classes: tuple[str, ...]) -> Iterator[Definition]:
        raw, constants, names = code.co_code, code.co_consts, code.co_names
        extension, package, origin, loaded = 0, "", "", ""
        seen = set()
        for operation, argument, span in zip(raw[::2], raw[1::2], code.co_positions(), strict=False):
            argument |= extension
            extension = argument << 8 if operation == EXTENDED_ARG else 0
            if operation == LOAD_CONST and type(inner := constants[argument]) is CodeType and argument not in seen:
                seen.add(argument)
                if inner.co_name.startswith("<generic parameters"):
                    yield from self._scan(inner, (*path, argument), classes)
                elif None not in span and _is_written(inner):
                    definition = Definition(self, inner, (*path, argument), classes, span)  # type: ignore[arg-type]
                    yield definition
                    if definition.is_class:
                        yield from self._scan(inner, definition.path, (*classes, inner.co_name))
            elif path:
                continue
            elif operation == IMPORT_NAME:
                package = origin = names[argument >> versions.IMPORT_FLAG_BITS]
            elif operation == IMPORT_FROM:
                origin = f"{package}.{names[argument]}"
            elif operation in (STORE_NAME, STORE_GLOBAL):
                name = names[argument]
                self.assigned[name] = self.assigned.get(name, 0) + 1
                if loaded:
                    self.aliases[name] = loaded
                if origin:
                    self.imports[name], origin = origin, ""
            elif operation == IMPORT_STAR:
                origin = ""
            if operation and operation != EXTENDED_ARG:
                is_attribute = operation == LOAD_ATTR
                is_load = is_attribute or operation == LOAD_NAME
                loaded = names[argument >> is_attribute * versions.ATTRIBUTE_FLAG_BITS] if is_load else ""

    @cached_property
    def packages(self) -> set[str]:
        """The top-level packages that it imports, inside functions too."""
        lines = re.findall(r"^[ \t]*(?:\w+: *)?(?:lazy )?(?:from +(\w+)|import +([^#\n]+))", self.source, re.MULTILINE)
        return {name for package, names in lines for name in [package, *re.findall(r"(?:^|, *)(\w+)", names)]}

    @cached_property
    def constants(self) -> dict[bytes | int, object]:
        return shared_constants(self.code)

    @cached_property
    def method_names(self) -> set[str]:
        return {function.code.co_name for function in self.functions if function.classes}

    @cached_property
    def other_collections(self) -> set[str]:
        """The variables and attributes that it gives a collection with an `extend` or `update` of its own."""
        return {found[1] for line in self.lines if (found := OTHER_COLLECTION.match(line))}

    @cached_property
    def writes_cells(self) -> bool:
        return "cell_contents" in self.source and bool(
            re.search(r"cell_contents\s*[-+*/|&]?=(?!=)|\bdel .*cell_contents", self.source)
        )

    def origin(self, node: ast.expr) -> str:
        """The dotted name that a global, or an attribute of one, is expected to stand for."""
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in self.imports:
            return f"{self.imports[node.value.id]}.{node.attr}"
        if isinstance(node, ast.Name):
            return self.imports.get(node.id, "" if node.id in self.assigned else f"builtins.{node.id}")
        return ""


def _is_written(code: CodeType) -> bool:
    """A `def`, a `class` or a lambda, and not a comprehension or the code of an annotation."""
    hidden_parameter = code.co_varnames[:1] in ((".format",), (".0",))
    return not hidden_parameter and code.co_name != "__annotate__"
