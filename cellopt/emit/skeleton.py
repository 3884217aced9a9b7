"""Compiles one function among just enough of its module for the compiler to treat it the same."""

import ast
from types import CodeType

from cellopt.analysis.module import Definition
from cellopt.limits import Declined
from cellopt.quiet import compile_quietly


def compile_function(node: ast.stmt, function: Definition, names: set[str], level: int) -> CodeType:
    """`names` holds those that `node` uses."""
    plain, module = function.code, function.module
    if function.scope.holds_class and plain.co_qualname != ".".join([*function.classes, plain.co_name]):
        raise Declined("it is declared global in a class, and the classes inside it would get other names")
    lines = []
    # A call of an imported name's attribute is not compiled as a method call, and has another position.
    if imported := sorted(module.imports.keys() & names):
        lines.append("import " + ", ".join(imported))
    depth = 0
    if type_parameters := [name for name in plain.co_freevars if name != "__class__"]:
        outermost = function.classes[0] if function.classes else getattr(node, "name", "")
        lines += [f"def outer({', '.join(type_parameters)}):", f" global {outermost}"]
        depth = 1
    for name in function.classes:
        lines.append(" " * depth + f"class {name}:")
        depth += 1
    tree = compile_quietly("\n".join([*lines, " " * depth + "pass"]), ast.PyCF_ONLY_AST)
    body = tree.body
    while not isinstance(body[-1], ast.Pass):
        body = body[-1].body
    body[-1] = node
    try:
        compiled = compile_quietly(tree, module.flags, level)
    except SyntaxError as error:
        if "too many statically nested blocks" not in str(error) and "comprehension" not in str(error):
            raise
        raise Declined(f"the compiler refuses the result: {error.msg}") from None
    for _ in range(depth + 1):
        code = compiled = next(constant for constant in compiled.co_consts if type(constant) is CodeType)
    if code.co_freevars != plain.co_freevars:
        raise Declined("it would no longer capture its class")
    return code
