"""Guesses which of the module's methods a call reaches. A guard checks the guess."""

import ast

from cellopt import limits
from cellopt.analysis import library
from cellopt.analysis.module import Definition, Module, dotted, last_name
from cellopt.analysis.scopes import Scope, mangled


def likely_method(module: Module, callee: ast.Attribute, scope: Scope) -> Definition | None:
    """None if the module defines no such method, or if the receiver is more likely to be something else."""
    namesakes = module.methods.get(mangled(callee.attr, scope.facts.class_name))
    if not namesakes or not _may_be_instance(module, callee.value, scope):
        return None
    if (caller := _method_with_self(module, callee.value, scope)) and (found := inherited(caller, namesakes)):
        return found
    if callee.attr in library.METHODS or len(namesakes) > limits.NAMESAKES:
        return None  # most calls of `items` are those of a dict, whatever the module defines
    return namesakes[0]  # a base class comes before those that override it


def _may_be_instance(module: Module, receiver: ast.expr, scope: Scope) -> bool:
    """It is no literal, module, class or `super()`."""
    if isinstance(receiver, ast.Call):
        return last_name(receiver.func) != "super"
    base = dotted(receiver)[0]
    if not isinstance(base, ast.Name) or base in scope.facts.variable:
        return not isinstance(receiver, ast.Constant)
    return base.id not in module.imports and (base is not receiver or base.id not in module.globals)


def _method_with_self(module: Module, receiver: ast.expr, scope: Scope) -> Definition | None:
    """The method whose first parameter `receiver` is."""
    variable, function = scope.facts.variable.get(receiver), module.analysed.get(scope.facts)
    if not variable or not function or not function.classes or not function.code.co_argcount:
        return None
    is_outermost = variable.scope.parent and not variable.scope.parent.parent
    return function if is_outermost and variable.name == function.code.co_varnames[0] else None


def inherited(caller: Definition, namesakes: list[Definition]) -> Definition | None:
    """The one that the class of `caller` defines, or else the nearest of its bases in the module."""
    module = caller.module
    by_class = {id(method.holders[-1]): method for method in namesakes}
    if own := by_class.get(id(caller.holders[-1])):
        return own
    names = [caller.classes[-1]]
    for name in names:
        if (cls := module.globals.get(name)) and cls.is_class:
            if found := by_class.get(id(cls.code)):
                return found
            names += [base for base in _bases(cls) if base not in names]
    return None


def _bases(cls: Definition) -> list[str]:
    """The module's classes that its header names. Read from the text, since parsing a whole class is slow."""
    header = cls.module.lines[cls.line - 1].partition("(")[2].partition(":")[0]
    return "".join(letter if f"_{letter}".isidentifier() else " " for letter in header).split()
