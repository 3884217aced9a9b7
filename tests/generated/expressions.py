"""Expression rules. `$n` is a number (an int or a logging `Value`), `$it` an iterable of numbers."""

from tests.generated.grammar import require, rule, table

LOOP_VARIABLES = ("x", "y", "z", "x", "y", "a")
WRONG_ARGUMENTS = ("", "$leaf", "$leaf, $n", "$leaf, $leaf, $leaf, $n", "$n, bogus=$leaf", "*$leaf", "**{1: 2}")

table(
    "n",
    {
        "$leaf": 22,
        "($n + $n)": 9,
        "($n - $leaf)": 3,
        "($n * $n % 7)": 2,
        "(6 // ($n + 1))": 1,
        "($n < $n)": 4,
        "($n == $leaf)": 2,
        "($leaf < $n <= $n)": 2,
        "($n and $n)": 3,
        "($n or $n)": 3,
        "(not $n)": 1,
        "($n if $n else $n)": 3,
        "VALUE[$literal]": 3,
        "note($n)": 4,
        "Pair($n, $n).total": 1,
        "SHOW[$object]": 6,
        "len($list)": 1,
        "[$n, $n][$literal % 2]": 1,
        "$consumer": 22,
        "$call": 22,
        "$walrus": 2,
        "$suspension": 6,
        "(lambda: $deferred)()": 1,
        "$unary($n)": 2,
        "inject($it, $n, $binary)": 2,
        "find($it, $unary)": 2,
        "twice($unary, $n)": 1,
    },
)
table(
    "consumer",
    {
        "any($generator)": 6,
        "all($generator)": 5,
        "sum($generator)": 5,
        "sum($lazy, $n)": 2,
        "sum(($generator), $leaf)": 2,
        "sum(2 if x else 0 for x in $it)": 1,
        "sum(not x for x in $it)": 1,
        "max(($generator), key=abs, default=$leaf)": 1,
        "sum($lazy, start=$leaf)": 1,
        "min($lazy, default=$n)": 2,
        "max($lazy, default=$leaf)": 2,
        "min($generator)": 1,
        "max($generator)": 1,
        "max($it, key=$unary, default=$leaf)": 2,
        "min($it, key=$unary)": 1,
        "max($n, $n, key=$unary)": 1,
        "next($lazy, $n)": 4,
        "next($generator)": 1,
        "next((x for x in itertools.count() if x > 2 or $deferred))": 1,
        "($n in $lazy)": 2,
        "($n not in $lazy)": 1,
        "any($lazy)": 2,
        "all($lazy)": 1,
        "sum($it)": 2,
        "functools.reduce($binary, $it, $n)": 2,
        "reduce($binary, $it)": 1,
    },
    deepest=50,
)
table(
    "object",
    {
        "$list": 4,
        "tuple($generator)": 3,
        "tuple($lazy)": 1,
        "set($generator)": 2,
        "frozenset($lazy)": 1,
        "frozenset($generator)": 2,
        "dict($pairs)": 2,
        "dict(($pairs), extra=$n)": 1,
        "dict($generator)": 1,
        "'-'.join($strings)": 2,
        "'é'.join($strings)": 1,
        "sum($floats)": 2,
        "{$generator}": 1,
        "{$entries}": 2,
        "{$n: $n, $n: $n}": 1,
        "($n, *$lazy, $n)": 1,
        "{*$lazy, $n}": 1,
        "pack($n, *$lazy, last=$n)": 1,
        "pack(*$lazy)": 1,
        "pack(*$it, last=$n)": 1,
        "'{}:{}'.format($n, $n)": 1,
        "$list[$literal:$n]": 1,
    },
    deepest=50,
)
table(
    "list",
    {
        "$source": 6,
        "[$generator]": 5,
        "list($generator)": 3,
        "list($lazy)": 3,
        "sorted($generator)": 2,
        "sorted($it, key=$unary)": 2,
        "sorted($lazy, reverse=True)": 1,
        "[*$lazy]": 1,
        "[$n, *$it, *$lazy]": 1,
        "[$n, $n]": 2,
        "[later() for later in [$closures]]": 1,
        "[later() for later in list($closures)]": 1,
        "[later() for later in ($closures)]": 1,
    },
)
table(
    "it",
    {
        "$source": 12,
        "ITEMS[$leaf, $leaf, $n]": 5,
        "ITEMS[()]": 1,
        "FRESH[2]": 2,
        "range($literal)": 2,
        "($leaf, $n)": 2,
        "$list": 2,
        "$lazy": 8,
    },
)
table(
    "lazy",
    {
        "($generator)": 8,
        "map($unary, $it)": 3,
        "map($binary, $it, $it)": 1,
        "filter($unary, $it)": 2,
        "filter(None, $it)": 1,
        "$generator_call": 12,
    },
    deepest=50,
)
table("unary", {"$lambda1": 6, "$unary_name": 6, "note": 1, "abs": 1}, deepest=50)
table("binary", {"$lambda2": 6, "$binary_name": 4, "operator.add": 1}, deepest=50)


@rule
def literal(scope):
    return str(scope.below(5))


@rule
def leaf(scope):
    if scope.assignable and scope.below(150) == 149:
        return scope.pick(scope.assignable)  # perhaps unbound
    names = scope.numbers + scope.numbers[-2:] + scope.slots * 2
    return scope.pick(names) if names and scope.chance(80) else literal(scope)


@rule
def source(scope):
    if scope.chance(1):
        return "None"  # not iterable
    if scope.lists and scope.chance(50):
        return scope.pick(scope.lists)
    return scope.write(scope.pick(("[1, 0, 3]", "[$leaf, $leaf]", "[2, $leaf, VALUE[1]]")))


@rule
def walrus(scope):
    require(scope.may_walrus)
    return f"({scope.pick(scope.assignable)} := {scope.write('$n')})"


@rule
def suspension(scope):
    require(scope.may_yield or scope.may_await)
    return scope.write("((yield $n) or 1)" if scope.may_yield else "(await PAUSE[$n])")


def loop_variable(scope):
    return scope.pick(LOOP_VARIABLES + scope.program.extra_names)


def lambda_scope(scope, *parameters):
    return scope.but(numbers=scope.numbers + parameters, may_yield=False, may_await=False, may_walrus=False)


@rule
def deferred(scope):
    return lambda_scope(scope).write("$n")


@rule
def lambda1(scope):
    name = loop_variable(scope)
    if scope.chance(15):
        return f"(lambda {name}, k={leaf(scope)}: {lambda_scope(scope, 'k', name).write('$n')})"
    return f"(lambda {name}: {lambda_scope(scope, name).write('$n')})"


@rule
def lambda2(scope):
    return f"(lambda s, t: {lambda_scope(scope, 's', 't').write('(s + $n)' if scope.chance(50) else '$n')})"


def comprehension(scope, element):
    """`element` and its clauses, without brackets."""
    targets = tuple(loop_variable(scope) for _ in range(1 + scope.chance(15)))
    loop_variables = (*LOOP_VARIABLES, *scope.program.extra_names, "i")
    assignable = tuple(name for name in scope.assignable if name not in loop_variables)
    iterable = scope.but(may_walrus=False).write("$it")
    inner = scope.but(assignable=assignable, may_yield=False, may_await=False)
    clauses = []
    for target in targets:
        if clauses:
            iterable = inner.but(may_walrus=False).write("$it")
        inner.numbers += (target,)
        if scope.chance(10):
            inner.numbers += ("i",)
            clauses.append(f"for i, {target} in enumerate({iterable})")
        else:
            clauses.append(f"for {target} in {iterable}")
        if scope.chance(30):
            clauses.append(inner.write("if $n"))
    if scope.chance(4):
        clauses.append("for _held in FRESH[2] if SHOW[0] + 1")
    return " ".join([inner.write(element), *clauses])


@rule
def generator(scope):
    return comprehension(scope, "$n")


@rule
def pairs(scope):
    return comprehension(scope, scope.pick(("($n, $n)", "[$leaf, $n]", "ITEMS[$leaf, $leaf]")))


@rule
def entries(scope):
    return comprehension(scope, "$n: $n")


@rule
def strings(scope):
    return comprehension(scope, scope.pick(("str($n)", "'%s' % $n", "repr($leaf)", "('s' if $n else $leaf)")))


@rule
def floats(scope):
    return comprehension(scope, scope.pick(("(0.1 if $n else $leaf)", "(1e16 if $n else 1.0)", "($n and 2**62)")))


@rule
def closures(scope):
    return comprehension(scope, "(lambda: $deferred)")


def call_of(scope, function):
    wrong = scope.program.wrong_calls and scope.chance(4)
    return f"{function.name}({scope.write(scope.pick(WRONG_ARGUMENTS if wrong else function.calls))})"


def use_of(scope, function):
    """A number that comes from running `function` to its end."""
    called = call_of(scope, function)
    if function.kind == "generator":
        return scope.pick(("sum({})", "any({})", "SHOW[list({})]", "next({}, 0)", "RUN[{}]")).format(called)
    if function.kind == "coroutine":
        return f"(await {called})" if scope.may_await else f"RUN[{called}]"
    return called


@rule
def call(scope):
    return use_of(scope, scope.pick(scope.functions + scope.functions[-1:]))


@rule
def generator_call(scope):
    return call_of(scope, scope.pick([each for each in scope.functions if each.kind == "generator"]))


def name_taking(scope, arguments):
    return scope.pick([each.name for each in scope.functions if each.kind == "plain" and arguments in each.calls])


@rule
def unary_name(scope):
    return name_taking(scope, "$n")


@rule
def binary_name(scope):
    return name_taking(scope, "$n, $n")
