"""Templates that only some programs use. A program has at most two themes, so it stays small and they are dense."""

import sys

from tests.generated.expressions import comprehension, lambda_scope
from tests.generated.functions import KINDS, any_shape, define, define_class, introduce, new_name, suffix_in
from tests.generated.grammar import indent, require, rule, table, theme

theme(
    "unseen calls",
    n={"UNSEEN($n)": 20, "REPORT.info($leaf)": 2, "sum(UNSEEN(x) for x in $it)": 3},
    statement={"UNSEEN($leaf)": 25, "UNSEEN($lambda1)": 3, "UNSEEN($generator)": 2, "each($it, UNSEEN)": 2},
    consumer={"max($it, key=UNSEEN, default=0)": 2, "len(list(map(UNSEEN, $source)))": 2, "any($peeking)": 8},
    lazy={"($peeking)": 8},
)
theme(
    "releases",
    n={"VALUE[$literal]": 12, "note($consumer)": 12, "span($consumer, note($leaf))": 3},
    it={"FRESH[3]": 16, "rows($it)": 6, "[VALUE[1], VALUE[0]]": 4},
    statement={"LOG.append($consumer)": 14, "$hold": 6},
    lazy={"(note(VALUE[$literal]) for _ in $it)": 8, "(VALUE[$literal] for _ in $it if note($leaf))": 4},
)
theme("interrupts", statement={"$watched_block": 60})
theme(
    "generator functions",
    lazy={"truthy($it)": 10, "scaled($it, $leaf)": 8, "scaled($it)": 2, "both($it, $it)": 6, "rows($it)": 4},
    it={"$lazy": 16},
    statement={"$function_returning_generator": 10, "$for_loop": 10},
    definition={"$function_returning_generator": 4, "$generator_function": 6},
)
theme(
    "methods",
    n={"$shelf.first($unary)": 12, "$shelf.first($unary, $n)": 3, "$shelf.weigh($unary)": 4},
    lazy={"$shelf.walk()": 20},
    statement={"$shelf.each($unary)": 20, "$shelf_variable": 14},
)
theme("local classes", statement={"$class_": 20, "$subclass": 10})
theme(
    "small functions",
    n={"clamp($n)": 14, "clamp($leaf, top=$leaf)": 3, "span($leaf, $n)": 8},
    unary={"clamp": 3},
    statement={"$hot_loop": 30},
)
theme(
    "library",
    n={"bisect.bisect_left([0, 2], $n)": 2, "bisect.bisect([0, 2], $leaf, key=$unary)": 2, "$consumer": 10},
    consumer={"math.prod($generator)": 10, "prod($lazy, start=$leaf)": 6, "len(deque($generator))": 4},
    object={
        "Counter($generator)": 8,
        "collections.Counter($lazy)": 3,
        "deque($generator)": 5,
        "collections.deque($lazy, maxlen=$literal)": 4,
        "deque(($generator), 0)": 2,
        "heapq.nsmallest(2, $it, key=$unary)": 2,
        "re.sub('a', lambda found: str($deferred), 'aba')": 2,
    },
    lazy={
        "chain.from_iterable($iterables)": 6,
        "itertools.chain.from_iterable(map(lambda x: (x, $deferred), $it))": 2,
        "takewhile($unary, $it)": 6,
        "itertools.dropwhile($unary, $it)": 6,
    },
    statement={"$heap": 12, "LOG.append($object)": 14},
)
theme("escapes", statement={"$escape": 14, "$captured_literal": 6, "$function": 10})
if sys.version_info >= (3, 12):
    theme("new syntax", statement={"$generic_function": 20, "$type_alias": 8}, definition={"$generic_function": 3})
if sys.version_info >= (3, 14):
    theme(
        "new syntax",
        n={'t"{$n}{$leaf!r:>{$literal}}".values[0]': 8},
        statement={'LOG.append(t"é{$leaf} {$n}")': 10, "$annotated_function": 6},
    )

table("shelf", {"shelf": 4, "Shelf($source)": 4, "$shelf_name": 14, "$other_shelf": 3}, deepest=50)
table("other_shelf", {"Crate($source)": 2, "Rack($source)": 2, "FOREIGN[$leaf]": 1}, deepest=50)
table(
    "busy_loop",
    {
        "LOG.append($consumer)": 4,
        "LOG.append($object)": 2,
        "LOG.append(next((x for x in $it if x > 3), 0))": 1,
        "$for_loop": 3,
        "$while_loop": 1,
        "$endless_loop": 1,
        "$block": 3,
    },
    deepest=50,
)


@rule
def peeking(scope):
    return comprehension(scope, "UNSEEN($n)")


@rule
def watched_block(scope):
    """A block that says when it opens and closes. See `interrupts`."""
    tag, form = scope.fresh(), scope.below(3)
    if form == 0:
        return scope.write(f"with CLOSING[{tag}]:\n    $busy_loop")
    if form == 1:
        return scope.write(f"OPEN[{tag}]\ntry:\n    $busy_loop\nfinally:\n    CLEANUP[{tag}]")
    handlers = f"except BaseException:\n    CLEANUP[{tag}]\n    raise\nelse:\n    CLEANUP[{tag}]"
    return scope.but(may_return=False, in_loop=False).write(f"OPEN[{tag}]\ntry:\n    $busy_loop\n{handlers}")


@rule
def endless_loop(scope):
    """The jump back goes to the very first instruction of the generator."""
    name = f"f{scope.fresh()}"
    definition = f"def {name}():\n    while True: yield $leaf\n" if scope.chance(60) else ""
    call = f"{name}()" if definition else "forever($leaf)"
    return scope.write(f"{definition}for _ in {call}:\n    if not FUEL[{scope.fresh()}]:\n        break")


@rule
def generator_function(scope):
    return introduce(scope, *define(scope, new_name(scope), "generator", any_shape(scope), suffix_in(scope), 0))


@rule
def function_returning_generator(scope):
    shape, ending = any_shape(scope), "return ($generator)"
    text, made = define(scope, new_name(scope), "plain", shape, suffix_in(scope), scope.below(2), ending)
    return introduce(scope, text, made._replace(kind="generator"))


@rule
def iterables(scope):
    return comprehension(scope, "$it")


@rule
def shelf_name(scope):
    return scope.pick(scope.shelves)


@rule
def shelf_variable(scope):
    """Sometimes one call site meets several types, or an instance with an attribute in place of the method."""
    name = f"shelf{scope.fresh()}"
    inner = scope.but(shelves=(*scope.shelves, name))
    use = inner.write(scope.pick((f"{name}.each($unary)", f"LOG.append({name}.first($unary))", "$statement")))
    if scope.chance(40):
        return scope.write(f"for {name} in (Shelf($source), $other_shelf, shelf):\n") + indent(use)
    text = scope.write(f"{name} = Shelf($source)")
    if scope.chance(50):
        text += scope.write(f"\nif $n:\n    {name}.{scope.pick(('each', 'first'))} = lambda block: block(4)")
    scope.shelves += (name,)
    return f"{text}\n{use}"


@rule
def subclass(scope):
    text, method = define_class(scope, scope.pick(KINDS), scope.below(2))
    base, name = method.name.split("().")
    bases = scope.pick((base, base, f"*[kind for kind in ({base},)]"))
    passed = f"super().{name}(*args, **kwargs)"
    body = f"LOG.append({lambda_scope(scope).write('$consumer')})\nreturn {passed}"
    text += f"\nclass Sub{base}({bases}):\n" + indent(f"def {name}(self, /, *args, **kwargs):\n{indent(body)}")
    return introduce(scope, text, method._replace(name=f"Sub{method.name}"))


@rule
def hot_loop(scope):
    """A loop that calls small functions. An unseen call, or setting `__code__`, obliges it to notice new code."""
    name = scope.pick(scope.assignable)
    inner = scope.but(numbers=(*scope.numbers, name), in_loop=True)
    extras = ["", "", "\nUNSEEN($leaf)", "\n$statement"]
    if scope.runs_outside_loops:
        extras += ["\nif $leaf:\n    clamp.__code__ = spare.__code__"] * 3
    body = inner.write(f"LOG.append(clamp({name}) + span($leaf, {name})){scope.pick(extras)}")
    return scope.write(f"for {name} in {scope.pick(('range(3)', 'FRESH[3]', '$it'))}:\n") + indent(body)


@rule
def heap(scope):
    serial = scope.fresh()
    name, add = f"heap{serial}", f"add{serial}"
    push = scope.pick(("heapq.heappush({}, {})", "bisect.insort({}, {})", "push({}, {})"))
    body = lambda_scope(scope, "item").write(push.format(name, "item + $leaf"))
    use = scope.pick((f"each($it, {add})", f"for _ in $it:\n    {add}($n)", f"{add}($n)\n{add}($leaf)"))
    return f"{name} = []\ndef {add}(item):\n    {body}\n{scope.write(use)}\nLOG.append({name})"


@rule
def generic_function(scope):
    name, ending = new_name(scope), scope.pick(("return $consumer", "return sum(SHOW[T] + x for x in $it)"))
    text, made = define(scope, name, scope.pick(KINDS), any_shape(scope), suffix_in(scope), scope.below(2), ending)
    if text.count("\n") == 1:  # on one line, only columns tell the code of the bound from that of the function
        text = text.replace("\n    ", " ")
    bound = lambda_scope(scope).write(scope.pick(("($n)", "$lambda1")))
    text = text.replace(f"def {name}(", f"def {name}[T: {bound}, *Ts](", 1)
    if scope.chance(70):
        text += f"\nLOG.append({name}.__type_params__[0].__bound__)"
    if not scope.level and scope.chance(50):
        text = "if __name__ == '__main__':\n" + indent(text)
    return introduce(scope, text, made)


@rule
def type_alias(scope):
    name = f"Alias{scope.fresh()}"
    return scope.write(f"type {name}{scope.pick(('', '[T]'))} = $deferred\n$statement\nLOG.append({name}.__value__)")


@rule
def annotated_function(scope):
    """Its annotations are evaluated later, and so capture variables."""
    require(scope.numbers)
    name = new_name(scope)
    return scope.write(
        f"def {name}(value: $leaf) -> $leaf:\n    return value + $leaf\n$statement\n"
        f"LOG.append({scope.pick((f'{name}($n)', f'({name}.__annotations__, {name}.__annotate__)'))})"
    )
