"""What cloudpickle ships along with a function that it cannot import: the value of every global that its code names.

Inlining adds the callee's globals to those. One of them may be a lock, which cannot be pickled, or a huge table.
"""

import ast

from cellopt.analysis.methods import inherited
from cellopt.analysis.module import Definition


def ships_more(caller: Definition, callee: Definition, is_nested: bool) -> bool:
    """With `callee` inlined into `caller`, or into a function that `is_nested` in it, more may be shipped."""
    module = caller.module
    used = callee.scope.globals & (module.assigned.keys() | module.assigned_inside)
    if is_nested or not _is_importable(caller):
        return bool(used)
    # Nothing in a script is importable, but there a function that the caller names is shipped with its globals anyway.
    if not callee.classes or caller.scope.is_top_level:
        return False
    if callee.classes[-1] in caller.scope.globals or caller.classes and inherited(caller, [callee]):
        return False
    return bool(used - caller.scope.globals - module.namespace.modules - module.namespace.literals)


def _is_importable(function: Definition) -> bool:
    scope, module = function.scope, function.module
    if function.is_local or scope.decorators or isinstance(scope.node, ast.Lambda):
        return False
    is_rebound = scope.name not in module.globals or scope.name in module.assigned_inside  # `job = logged(job)`
    return bool(function.classes) or scope.is_top_level or not is_rebound
