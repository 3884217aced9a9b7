"""The source of an interactive cell, which IPython compiles one statement at a time."""

import ast
import keyword
from collections.abc import Iterator
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from cellopt.hook.loader import optimized_copy
from cellopt.integrations.counterparts import Counterparts
from cellopt.options import SHELL, Options
from cellopt.quiet import compile_quietly


def counterparts(source: str, path: str, flags: int, namespace: dict[str, Any], options: Options) -> Counterparts:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree = compile_quietly(source, flags | ast.PyCF_ONLY_AST)
    as_written = [compile_quietly(ast.Module([statement], []), flags) for statement in tree.body]
    as_written.append(compile_quietly(tree, flags))
    source = "\n".join([source, *_earlier_imports(tree, namespace)])
    plain = compile_quietly(source, flags, path=path)
    made = optimized_copy(source, plain, options.variant, SHELL)
    # The constants of the answer are the whole cell, and then each statement that changes, before and after.
    whole, *statements = [plain] if made is plain else made.co_consts
    found = Counterparts(plain, whole, as_written)
    found.statements = dict(zip(statements[::2], statements[1::2], strict=True))
    return found


def _earlier_imports(tree: ast.Module, namespace: dict[str, Any]) -> Iterator[str]:
    """Statements, never run, that tell the optimizer what other cells have imported: `reduce`, say, or numba."""
    bound = {getattr(node, "asname", None) or getattr(node, "name", None) for node in ast.walk(tree)}
    bound |= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for name, value in list(namespace.items()):
        if name in bound or not _is_name(name) or name.startswith("_"):
            continue
        if type(value) is ModuleType and _is_name(module := vars(value).get("__name__")):
            yield f"import {module} as {name}"
        elif type(value) in (FunctionType, BuiltinFunctionType) and value.__module__ != "__main__":
            if _is_name(value.__module__) and _is_name(value.__name__) and "." not in value.__name__:
                yield f"from {value.__module__.replace('_functools', 'functools')} import {value.__name__} as {name}"


def _is_name(dotted: object) -> bool:
    return isinstance(dotted, str) and all(p.isidentifier() and not keyword.iskeyword(p) for p in dotted.split("."))
