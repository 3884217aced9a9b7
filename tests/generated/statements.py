"""Statement rules."""

from tests.generated.grammar import indent, require, rule, table

table(
    "statement",
    {
        "LOG.append($n)": 8,
        "LOG.append($object)": 5,
        "$assignment": 16,
        "$update": 8,
        "$list_assignment": 3,
        "$lazy_variable": 3,
        "$unpacking": 3,
        "$collecting": 4,
        "$box": 5,
        "$counter": 3,
        "$captured_literal": 1,
        "$swallowing": 2,
        "$rebinding_after_an_error": 2,
        "$hold": 2,
        "$deletion": 1,
        "$n": 2,
        "each($it, $unary)": 2,
        "assert $n or $n, $n": 1,
        "$function": 16,
        "$named_lambda": 5,
        "$function_before_its_variable": 2,
        "$function_on_two_branches": 1,
        "$function_with_unread_argument": 1,
        "$recursive_functions": 3,
        "$functions_that_keep_frames": 3,
        "$class_": 1,
        "$escape": 1,
        "if $n:\n    $escape": 5,
        "if $n:\n    $block": 4,
        "if $n:\n    $block\nelse:\n    $block": 3,
        "if $n:\n    $block\nelif $n:\n    $block": 1,
        "if $n:\n    $jump": 8,
        "$for_loop": 8,
        "$while_loop": 3,
        "$try_except": 6,
        "$try_finally": 3,
        "$with_block": 3,
        "$match_block": 2,
        "$yielding": 12,
        "$odd": 2,
    },
    deepest=8,
)
table(
    "odd",
    {
        'LOG.append(f"{$leaf!r:>{$literal}}")': 1,
        "LOG.append(sorted(locals()))": 1,
        "REPORT.info($leaf)": 6,
        "UNSEEN($n)": 3,
        "UNSEEN($generator)": 2,
        "Pair($n, $n).total += $n": 1,
        "[0, 1][$literal % 2] += $n": 1,
        "{}[$n] = $n": 1,
    },
    deepest=50,
)


@rule
def block(scope):
    inner = scope.but()
    text = "\n".join(inner.write("$statement") for _ in range(1 + scope.chance(40)))
    if scope.chance(8):
        scope.numbers = inner.numbers  # later code may find these unbound
    return text


def bind(scope, count=1):
    names = tuple(scope.pick(scope.assignable) for _ in range(count))
    scope.numbers += names
    return names


@rule
def assignment(scope):
    value = scope.write("$literal" if scope.chance(20) else "$n")
    form = scope.pick(("{0} = {2}",) * 6 + ("{0} = {1} = {2}", "{0}, {1} = {2}, 1"))
    return form.format(*(bind(scope, 2) if "{1}" in form else bind(scope) * 2), value)


@rule
def update(scope):
    target = scope.pick([name for name in scope.assignable if name in scope.numbers] + [*scope.slots] * 2)
    return scope.write(f"{target} {scope.pick(('+=', '+=', '-=', '='))} $n")


@rule
def list_assignment(scope):
    name = f"xs{scope.fresh()}"
    text = scope.write(f"{name} = $list")
    scope.lists += (name,)
    return text


@rule
def lazy_variable(scope):
    name = f"lazy{scope.fresh()}"
    between = "$statement\n" if scope.chance(40) else ""
    use = scope.pick(("sum({0})", "list({0})", "any({0})", "list(map($unary, {0}))", "(next({0}, 0), list({0}))"))
    return scope.write(f"{name} = $lazy\n{between}LOG.append({use.format(name)})")


@rule
def unpacking(scope):
    if scope.chance(50):
        value = scope.write("$lazy")
        return f"{bind(scope)[0]}, *_rest = {value}"
    value = scope.but(may_yield=False, may_await=False).write("($leaf + y for y in ITEMS[$leaf, $leaf])")
    return f"{', '.join(bind(scope, 3 if scope.chance(10) else 2))} = {value}"


@rule
def collecting(scope):
    name = f"out{scope.fresh()}"
    empty, fill = scope.pick(
        (
            ("[]", ".extend($generator)"),
            ("[1]", ".extend($lazy)"),
            ("[]", " += $lazy"),
            ("set()", ".update($generator)"),
            ("{}", ".update($pairs)"),
        )
    )
    watching = scope.but(slots=(*scope.slots, f"len({name})"))  # sees whether items arrive one by one
    return f"{name} = {empty}\ntry:\n    {name}{watching.write(fill)}\nfinally:\n    LOG.append({name})"


@rule
def box(scope):
    name = f"box{scope.fresh()}"
    display, *keys = scope.pick(
        (("[$n]", "0"), ("[$leaf, $n]", "0", "-1"), ("{'n': $n}", "'n'"), ("{'n': $leaf, 1: $n}", "'n'", "1"))
    )
    text = scope.write(f"{name} = {display}")
    scope.slots += tuple(f"{name}[{key}]" for key in keys)
    if scope.chance(10):
        spoiler = scope.pick(("LOG.append({})", "{}[2] = 1", "del {}[0]", "LOG.append(len({}))")).format(name)
        text += scope.write(f"\nif $n:\n    {spoiler}")
    return text


@rule
def counter(scope):
    """A variable that changes in the middle of the expressions that read it."""
    require(scope.kind != "module")
    serial = scope.fresh()
    name, step = f"n{serial}", f"step{serial}"
    body = f"nonlocal {name}\n{name} += $leaf\nreturn old + {name}"
    text = scope.write(f"{name} = $leaf\ndef {step}(old):\n{indent(body)}")
    use = scope.pick(("{0} + {1}({0})", "[{0}, {1}(1), {0}]", "[{0} + {1}(x) for x in $it]", "{0} < {1}($n) <= {0}"))
    return text + scope.write(f"\nLOG.append({use.format(name, step)})")


@rule
def captured_literal(scope):
    name = f"k{scope.fresh()}"
    use = scope.pick(("LOG.append([{}][0]())", "ESCAPE[{}, lambda escaped: escaped()]")).format(f"lambda: {name} + 1")
    return scope.write(f"{name} = $literal\n{use}")


@rule
def swallowing(scope):
    name = scope.pick(scope.assignable)
    return scope.write(f"try:\n    {name} = 6 // $n\nexcept (ArithmeticError, KeyError):\n    {name} = 1")


@rule
def rebinding_after_an_error(scope):
    """The frames of the error's traceback show the new value."""
    require(scope.kind != "module")
    serial, inner = scope.fresh(), scope.but(may_yield=False, may_await=False)
    name, share = f"k{serial}", f"share{serial}"
    start, target = scope.pick(((f"{name} = $leaf", name), (f"{name} = [$leaf]", f"{name}[0]")))
    body = scope.pick(
        (
            f"return {target} + 6 // old",
            f"try:\n    return {target} + 6 // old\nexcept Exception:\n    old = 1\n    raise KeyError",
            f"with SWALLOW[1]:\n    return {target} + 6 // old",
        )
    )
    use = scope.pick((f"{share}($n)", f"for _ in ({share}(y) for y in $list):\n        pass"))
    handler = scope.pick(("finally:\n    {} = $leaf", "except Exception:\n    {} = $leaf\n    raise")).format(target)
    return inner.write(f"{start}\ndef {share}(old):\n{indent(body)}\ntry:\n    {use}\n{handler}")


@rule
def hold(scope):
    """A variable that is never read."""
    return f"_held{scope.fresh()} = {scope.pick(('VALUE[0]', '[VALUE[0]]'))}"


@rule
def deletion(scope):
    name = scope.pick([name for name in scope.assignable if name in scope.numbers and name != "G"])
    if scope.chance(80):
        scope.numbers = tuple(other for other in scope.numbers if other != name)
    return f"del {name}"


@rule
def jump(scope):
    options = (["return $n"] * 4 + ["return"]) * scope.may_return
    options += ["raise ValueError($n)", "raise StopIteration", "raise KeyError from None"]
    return scope.write(scope.pick(options + ["break", "continue"] * 6 * scope.in_loop))


def loop(scope, header, inner):
    otherwise = "\nelse:\n    $block" if scope.chance(20) else ""
    return f"{header}\n{indent(inner.write('$block'))}{scope.write(otherwise)}"


@rule
def for_loop(scope):
    asynchronous = scope.may_await and scope.chance(40)
    iterable = scope.write("STREAM[$leaf, $n]" if asynchronous else scope.pick(("$it", "$lazy")))
    inner = scope.but(in_loop=True)
    return loop(scope, f"{'async ' * asynchronous}for {bind(inner)[0]} in {iterable}:", inner)


@rule
def while_loop(scope):
    header = scope.write(scope.pick(("while FUEL[{}] and $n:", "while $n + 1 and FUEL[{}]:")).format(scope.fresh()))
    return loop(scope, header, scope.but(in_loop=True))


@rule
def try_except(scope):
    caught = scope.pick(("Exception",) * 4 + ("StopIteration", "(ValueError, NameError)", "RuntimeError"))
    body = "$block\n    $jump" if scope.chance(15) else "$block"
    handler = scope.pick(("", "", "\n    $block", "\n    $block", "\n    raise", "\n    raise KeyError($n) from error"))
    otherwise = "\nelse:\n    $block" if scope.chance(15) else ""
    return scope.write(f"try:\n    {body}\nexcept {caught} as error:\n    LOG.append(error){handler}{otherwise}")


def may_be_abandoned(scope):
    """Whether to yield inside a cleanup block. That makes the cleanup a finalizer, whose moment may differ."""
    return scope.may_yield and scope.chance(60)


@rule
def try_finally(scope):
    if may_be_abandoned(scope):
        return scope.write(f"try:\n    $block\n    yield $n\nfinally:\n    CLEANUP[{scope.fresh()}]")
    return scope.but(may_yield=False).write("try:\n    $block\nfinally:\n    $block")


@rule
def with_block(scope):
    if may_be_abandoned(scope):
        return scope.write(f"with CLOSING[{scope.fresh()}]:\n    yield $n")
    inner = scope.but(may_yield=False)
    manager = inner.write(scope.pick(("MANAGER[$n]", "SWALLOW[$n]", "MANAGER[$leaf], MANAGER[$n]")))
    target = f" as {bind(inner)[0]}" if scope.chance(50) else ""
    return inner.write(f"{'async ' * (scope.may_await and scope.chance(50))}with {manager}{target}:\n    $block")


@rule
def match_block(scope):
    lines = [scope.write("match [$n, $n]:")]
    for pattern in ("[0, {}]", "[int({}), _] if $n", "[{}, *_]")[scope.below(2) :]:
        inner = scope.but()
        lines.append(indent(inner.write(f"case {pattern.format(*bind(inner))}:\n    $block")))
    return "\n".join(lines)


@rule
def yielding(scope):
    require(scope.may_yield)
    return scope.write(scope.pick(("yield $n", "yield $n", "yield from $it")))
