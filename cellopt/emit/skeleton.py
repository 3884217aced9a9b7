"""Compiles one function among just enough of its module for the compiler to treat it the same."""

import ast
from types import CodeType

from cellopt.analysis.module import Definition
from cellopt.limits import Declined
from cellopt.quiet import compile_quietly


def compile_function(node: ast.stmt, function: Definition, names: set[str], level: int) -> CodeType:
    """`names` holds those that `node` uses."""
    plain, module = function.code, function.module
    classes = _classes_around(function)
    body: list[ast.stmt] = [node]
    for name in reversed(classes):
        body = [_statement("class C: pass", name=name, body=body)]
    captured = [name for name in plain.co_freevars if name != "__class__"]
    if captured:
        # Being global keeps `outer` out of qualified names.
        declaration = _statement("global C", names=[getattr(body[0], "name", "")])
        body = [_statement(f"def outer({', '.join(captured)}): pass", body=[declaration, *body])]
    # A call of an imported name's attribute is not compiled as a method call, and has another position.
    if imported := sorted(module.imports.keys() & names):
        body.insert(0, _statement("import " + ", ".join(imported)))
    tree = ast.Module(body, [])
    try:
        compiled = compile_quietly(tree, module.flags, level)
    except SyntaxError as error:
        if "too many statically nested blocks" not in str(error) and "comprehension" not in str(error):
            raise
        raise Declined(f"the compiler refuses the result: {error.msg}") from None
    for _ in range(bool(captured) + len(classes) + 1):
        code = compiled = next(constant for constant in compiled.co_consts if type(constant) is CodeType)
    if code.co_freevars != plain.co_freevars:
        raise Declined("it would no longer capture the same variables")
    return code


def _classes_around(function: Definition) -> list[str]:
    """Its own class mangles private names. One more stands for all that comes before that in qualified names."""
    plain, own = function.code, list(function.classes[-1:])
    tail = ".".join([*own, plain.co_name])
    if own and plain.co_qualname.endswith(f".{tail}"):
        return [plain.co_qualname.removesuffix(f".{tail}"), *own]
    if plain.co_qualname != tail and function.scope.holds_class:
        raise Declined("it is declared global in a class, and the classes inside it would get other names")
    return own


def _statement(text: str, **fields: object) -> ast.stmt:
    """The statement `text`, with other `fields`. A name given here need not be an identifier."""
    statement: ast.stmt = compile_quietly(text, ast.PyCF_ONLY_AST).body[0]
    vars(statement).update(fields)
    return statement
