"""Parameter lists and entry idioms. `#` stands for a suffix that tells nested functions' names apart."""

from typing import NamedTuple


class Shape(NamedTuple):
    parameters: str
    binds: str  # one letter for each number variable that is bound after `entry`
    calls: tuple[str, ...]
    entry: str = ""


ONE, TWO, THREE = "$n", "$n, $n", "$n, $leaf, $n"

SIGNATURES = (
    Shape("p#", "p", (ONE, ONE, "p#=$n", "*[$n]")),
    Shape("p#", "p", (ONE,)),
    Shape("", "", ("",)),
    Shape("p#, q#", "pq", (TWO, TWO, "q#=$n, p#=$n", "$n, **{'q#': $n}")),
    Shape("p#, q#=$n", "pq", (ONE, TWO, "$n, q#=$n")),
    Shape("p#=$leaf, *, q#=$n", "pq", ("", ONE, "q#=$n")),
    Shape("p#, /, q#, *, r#", "pqr", ("$n, $n, r#=$n", "$n, r#=$n, q#=$n")),
    Shape("p#: int, q#: 'text' = 1", "pq", (ONE, TWO)),
    Shape("p#, *rest", "p", (ONE, TWO, "$n, *$it"), "LOG.append(rest)"),
    Shape("p#, **options", "p", (ONE, "$n, a=$n", "b=$n, p#=$n"), "LOG.append(options)"),
)

ENTRIES = (
    Shape("*args", "pq", (TWO, "*[$n, $n]"), "p#, q# = args"),
    Shape("*args", "p", (ONE, THREE), "p#, *rest = args\nLOG.append(rest)"),
    Shape("*args", "pq", (TWO, THREE), "p# = args[0]\nq# = args[1]"),
    Shape("*args", "pq", (ONE, TWO), "p#, q# = args[0], args[-1]"),
    Shape("*args", "pq", (TWO,), "if len(args) != 2:\n    raise TypeError(len(args))\np# = args[0]\nq# = args[1]"),
    Shape("*args", "pq", (ONE, TWO), "p# = args[0]\nq# = args[1] if len(args) > 1 else $own"),
    Shape(
        "*args",
        "pqr",
        (ONE, TWO, THREE),
        "if not 1 <= len(args) <= 3:\n    raise TypeError('arity')\np# = args[0]\n"
        "q# = args[1] if len(args) > 1 else $literal\nr# = args[2] if len(args) >= 3 else $own",
    ),
    Shape("*args", "p", ("", ONE), "p# = args[0] if args else $own"),
    Shape("*args", "pq", (ONE, TWO), "if len(args) == 1:\n    p#, q# = args[0], $own\nelse:\n    p#, q# = args"),
    Shape("*args", "pqr", (THREE,), "args = list(args)\np# = args.pop(0)\nq# = args.pop(0)\nr# = args.pop(0)"),
    Shape(
        "*args",
        "pq",
        (ONE, TWO, THREE),
        "rest = list(args)\np# = rest.pop(0)\nq# = rest.pop(0) if rest else $own\nLOG.append(rest)",
    ),
    Shape("**kwargs", "pq", ("u=$n", "v=$n, u=$n"), "p# = kwargs.pop('u')\nq# = kwargs.pop('v', $own)"),
    Shape("**kwargs", "pq", ("u=$n", "u=$n, v=$n"), "p# = kwargs['u']\nq# = kwargs.get('v', $literal)"),
    Shape("p#, **kwargs", "pq", (ONE, "$n, v=$n", "$n, w=$n"), "q# = kwargs['v'] if 'v' in kwargs else $own"),
    Shape(
        "*args, **kwargs",
        "pqr",
        (TWO, "$n, $n, v=$n"),
        "p#, q# = args\nr# = kwargs.pop('v', 1)\nif kwargs:\n    raise TypeError(sorted(kwargs))",
    ),
    Shape("*args, **kwargs", "p", (ONE, "$n, w=$n, v=$n"), "p# = kwargs.pop('v', args[0])\nLOG.append(kwargs)"),
    Shape("*args, **kwargs", "p", ("", TWO, "$n, w=$n"), "p# = SHOW[pack(*args, **kwargs)]"),
    Shape("p#, **kwargs", "p", (ONE, "$n, w=$n"), "LOG.append([pack(p#, **kwargs) for _ in (1, 2)])"),
    Shape("p#, **kwargs", "p", (ONE, "$n, w=$n"), "LOG.append(pack(p#, **kwargs))\nLOG.append(pack(w=1, **kwargs))"),
    Shape("p#, q#=None", "pq", (ONE, TWO), "if q# is None:\n    q# = $own"),
)
