"""Puts optimized functions into a module's plain code."""

from types import CodeType

from cellopt.analysis.module import Definition

Path = tuple[int, ...]  # indexes into `co_consts`


def graft(module: CodeType, optimized: dict[Definition, CodeType]) -> CodeType:
    outermost = {function.path: code for function, code in optimized.items() if not function.is_local}
    methods: dict[Definition, dict[object, CodeType]] = {}
    for function, code in optimized.items():
        if function.is_local:
            methods.setdefault(function.owners[0], {})[_identity(function.code)] = code
    for owner, inside in methods.items():
        outermost[owner.path] = _with_methods(optimized.get(owner, owner.code), inside)
    return _at_paths(module, outermost)


def _at_paths(code: CodeType, functions: dict[Path, CodeType]) -> CodeType:
    if () in functions:
        return functions[()]
    inside: dict[int, dict[Path, CodeType]] = {}
    for path, function in functions.items():
        inside.setdefault(path[0], {})[path[1:]] = function
    constants = list(code.co_consts)
    for index, held in inside.items():
        constants[index] = _at_paths(constants[index], held)
    return code.replace(co_consts=tuple(constants))


def _with_methods(code: CodeType, methods: dict[object, CodeType]) -> CodeType:
    """A rewritten function keeps its classes as written, but among other constants, so no path leads to them."""
    old = code.co_consts
    new = [
        _with_methods(methods.get(_identity(each), each), methods) if type(each) is CodeType else each for each in old
    ]
    is_same = all(before is after for before, after in zip(old, new, strict=True))
    return code if is_same else code.replace(co_consts=tuple(new))


def _identity(code: CodeType) -> object:
    """Equal for two compilations of one definition that take the same cells. Positions tell lambdas on a line apart."""
    return code.co_qualname, code.co_freevars, tuple(code.co_positions())
