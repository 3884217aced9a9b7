"""Rules that define functions. A function calls only earlier ones, or itself with a counter, so all end."""

from tests.generated.expressions import lambda_scope, use_of
from tests.generated.grammar import Function, indent, require, rule
from tests.generated.shapes import ENTRIES, SIGNATURES, Shape

LOCALS = ("a", "b", "c", "d", "x", "_e", "__m")
KINDS = ("plain",) * 7 + ("generator",) * 2 + ("coroutine",)


@rule
def own(scope):
    """A number for an entry idiom's default."""
    return scope.but(may_walrus=False, may_yield=False, may_await=False).write("$n")


def body_scope(scope, kind, parameters):
    """The scope of a new function's body, and its `nonlocal` or `global` lines."""
    names = tuple(dict.fromkeys(scope.pick(LOCALS + scope.program.extra_names) for _ in range(3)))
    owned = scope.assignable + scope.enclosing if scope.level else ()
    shared = tuple(name for name in scope.numbers if name in owned and name not in scope.module_variables)
    candidates = [name for name in shared if name not in parameters]
    nonlocals = (scope.pick(candidates),) if candidates and scope.chance(40) else ()
    is_in_script = len(scope.module_variables) > 1
    globals_ = (scope.pick(scope.module_variables),) if scope.chance(30 if is_in_script else 5) else ()
    hidden = {*names, *parameters} - {*nonlocals, *globals_}
    inner = scope.but(
        kind=kind,
        level=scope.level + 1,
        depth=0,
        numbers=tuple(name for name in scope.numbers if name not in hidden),
        enclosing=tuple(name for name in shared if name not in globals_),
        module_variables=tuple(name for name in scope.module_variables if name not in hidden),
        assignable=names + parameters + nonlocals * 3 + globals_,
        runs_outside_loops=False,
        in_loop=False,
        may_yield=kind == "generator",
        may_await=kind == "coroutine",
        may_walrus=True,
        may_return=True,
    )
    return inner, [f"nonlocal {name}" for name in nonlocals] + [f"global {name}" for name in globals_]


def define(scope, name, kind, shape, suffix, size=2, ending="return $n", receiver=""):
    """The text of a `def`, and how to call it."""
    parameters = tuple(letter + suffix for letter in shape.binds)
    signature = scope.but(may_walrus=False).write(shape.parameters.replace("#", suffix))
    inner, lines = body_scope(scope, kind, parameters)
    if scope.chance(5):
        lines.insert(0, "'A docstring.'")
    if shape.entry:
        unbound = inner.but(numbers=tuple(each for each in inner.numbers if each not in parameters))
        lines.append(unbound.write(shape.entry.replace("#", suffix)))
    inner.numbers += parameters
    inner.runs_outside_loops = name == "main" and kind == "plain"
    if receiver:
        inner.slots += ("self.total",)
    watched = kind != "generator" and scope.chance(40)
    for _ in range(size):
        lines.append(inner.write("$statement"))
        if watched:
            lines.append("LIVE[0]")
    if kind == "generator":
        lines.append(inner.write(scope.pick(("yield $n", "for x in $it:\n    yield x + $n", "yield from $it"))))
    lines.append(inner.write(ending))
    header = f"{'async ' * (kind == 'coroutine')}def {name}({receiver}{signature}):"
    calls = tuple(each.replace("#", suffix) for each in shape.calls)
    return header + "\n" + indent("\n".join(lines)), Function(name, kind, calls)


def suffix_in(scope):
    return str(scope.level) if scope.chance(85) else ""


def any_shape(scope):
    return scope.pick(ENTRIES if scope.chance(20 if scope.level else 50) else SIGNATURES)


def new_name(scope):
    require(scope.level < 3)
    return f"f{scope.fresh()}"


def introduce(scope, text, *functions):
    """Make `functions` callable from here on, and usually call the first at once."""
    scope.functions += functions
    if scope.assignable and scope.chance(70):
        return f"{text}\nLOG.append({use_of(scope, functions[0])})"
    return text


@rule
def function(scope):
    kind = scope.pick(KINDS)
    text, made = define(scope, new_name(scope), kind, any_shape(scope), suffix_in(scope), scope.below(3))
    if scope.chance(8):
        text = f"@{scope.pick(('passing', 'counting'))}\n{text}"
    return introduce(scope, text, made)


@rule
def function_before_its_variable(scope):
    name = scope.pick(scope.assignable)
    early = scope.but(numbers=(*scope.numbers, name))
    text, made = define(early, new_name(scope), "plain", any_shape(scope), suffix_in(scope), scope.below(2))
    text += scope.write(f"\n{name} = $n")
    scope.numbers += (name,)
    return introduce(scope, text, made)


@rule
def function_on_two_branches(scope):
    name, shape, suffix = new_name(scope), any_shape(scope), suffix_in(scope)
    (first, made), (second, _) = (define(scope, name, "plain", shape, suffix, scope.below(2)) for _ in range(2))
    test = scope.write("if $n:")
    layout = "{1}\n{0}\n{3}" if scope.chance(50) else "{0}\n{2}\nelse:\n{3}"
    return introduce(scope, layout.format(test, first, indent(first), indent(second)), made)


@rule
def named_lambda(scope):
    name, suffix = new_name(scope), suffix_in(scope)
    shape = scope.pick([each for each in SIGNATURES if ":" not in each.parameters])
    signature = scope.but(may_walrus=False).write(shape.parameters.replace("#", suffix))
    body = lambda_scope(scope, *(letter + suffix for letter in shape.binds)).write("$n")
    calls = tuple(each.replace("#", suffix) for each in shape.calls)
    return introduce(scope, f"{name} = lambda {signature}: {body}", Function(name, "plain", calls))


@rule
def recursive_functions(scope):
    names = [new_name(scope) for _ in range(1 + scope.chance(35))]
    shape = Shape("fuel, p#", "p", ("2, $n", "1, p#=$n"), "if fuel <= 0:\n    return $own")
    endings = (
        "return {}(fuel - 1, $n)",
        "return $n + {}(fuel - 1, $leaf)",
        "return sum({}(fuel - 1, y) for y in (1, $leaf))",
    )
    suffix = suffix_in(scope)
    made = [
        define(scope, name, "plain", shape, suffix, scope.below(2), scope.pick(endings).format(callee))
        for name, callee in zip(names, reversed(names), strict=True)
    ]
    return introduce(scope, "\n".join(text for text, _ in made), *(each for _, each in made))


@rule
def functions_that_keep_frames(scope):
    """Each makes an unseen call and calls the one before, so they are lifted together."""
    variable, shape = scope.pick(scope.assignable), Shape("p#", "p", ("$n",))
    lines, result = [scope.write(f"{variable} = $leaf")], variable
    for _ in range(2 + scope.below(2)):
        ending = f"return UNSEEN($leaf) + {result} + $leaf"
        if scope.chance(30):
            ending = f"try:\n    {ending}\nexcept KeyError:\n    return 0"
        text, made = define(scope, new_name(scope), "plain", shape, suffix_in(scope), scope.below(2), ending)
        lines += [text, scope.write(f"{variable} = $leaf")] if scope.chance(40) else [text]
        result = scope.pick((f"{made.name}($leaf)", f"sum({made.name}(y) for y in (0.5, $leaf))"))
    return introduce(scope, "\n".join(lines), made)


@rule
def function_with_unread_argument(scope):
    shape, ending = Shape("_held, p#", "p", ("VALUE[0], $n",)), "return $n + SHOW[0]"
    return introduce(scope, *define(scope, new_name(scope), "plain", shape, suffix_in(scope), scope.below(2), ending))


def define_class(scope, kind, size):
    name = "K" + new_name(scope)
    # A method named like a builtin type's is seen; `run` is not.
    method = scope.pick(("get", "count", "run"))
    outside = scope.but(may_yield=False, may_await=False, may_walrus=False)
    attribute = outside.write("total = $n")
    text, made = define(outside, method, kind, any_shape(scope), suffix_in(scope), size, receiver="self, ")
    return f"class {name}:\n{indent(attribute)}\n{indent(text)}", made._replace(name=f"{name}().{method}")


@rule
def class_(scope):
    return introduce(scope, *define_class(scope, scope.pick(KINDS), scope.below(2)))


@rule
def escape(scope):
    chosen = scope.pick([each for each in scope.functions if each.name.isidentifier() and each.kind == "plain"])
    arguments = scope.but(numbers=(), slots=(), lists=(), shelves=(), assignable=(), functions=(), depth=99)
    return f"ESCAPE[{chosen.name}, lambda escaped: escaped({arguments.write(chosen.calls[0])})]"
