"""The builtins, methods and parts of the standard library that ignore the stack, and which arguments they call.

A member is listed only if its source, on every supported version, never looks at a frame. That leaves out
`collections.namedtuple`, for one, which asks its caller's frame for a module name. Nor does a listed member warn,
except for a few in `re` and `random` that blame their direct caller for a doubtful argument. Such a warning shows a
file and a line, and inlined code keeps both. tests/analysis/test_library.py checks this against the running Python.
"""

from typing import NamedTuple

from cellopt.analysis.namespace import EXCEPTIONS


class Callbacks(NamedTuple):
    """The arguments that a function calls, at once or later."""

    positions: tuple[int, ...] = ()
    keywords: tuple[str, ...] = ()
    least_arguments: int = 0  # with fewer, it calls none


NO_CALLBACKS = Callbacks()
KEY = Callbacks(keywords=("key",))
FIRST = Callbacks((0,))
JSON_ENCODING = Callbacks(keywords=("cls", "default"))
JSON_DECODING = Callbacks(
    keywords=("cls", "object_hook", "object_pairs_hook", "array_hook", "parse_float", "parse_int", "parse_constant")
)

# For each module, its members, grouped by the arguments that they call.
_MEMBERS: dict[str, dict[str, Callbacks]] = {
    "builtins": {
        "abs aiter all anext any ascii bin bool bytearray bytes callable chr classmethod complex delattr dict divmod "
        "enumerate float format frozenset getattr hasattr hash hex id int isinstance issubclass len list memoryview "
        "next object oct ord pow print property range repr reversed round set setattr slice staticmethod str sum "
        "super tuple type zip": NO_CALLBACKS,
        " ".join(EXCEPTIONS): NO_CALLBACKS,
        "max min sorted": KEY,
        "filter map": FIRST,
        "iter": Callbacks((0,), least_arguments=2),
    },
    "base64": {"b16encode b32encode b64encode urlsafe_b64encode": NO_CALLBACKS},
    "binascii": {"crc32 hexlify unhexlify": NO_CALLBACKS},
    "bisect": {"bisect bisect_left bisect_right insort insort_left insort_right": KEY},
    "cmath": {
        "acos acosh asin asinh atan atanh cos cosh exp isclose isfinite isinf isnan log log10 phase polar rect sin "
        "sinh sqrt tan tanh": NO_CALLBACKS
    },
    "collections": {"ChainMap Counter OrderedDict deque": NO_CALLBACKS, "defaultdict": FIRST},
    "datetime": {
        "date date.fromisoformat date.fromordinal date.today datetime datetime.combine datetime.fromisoformat "
        "datetime.fromtimestamp datetime.now time timedelta timezone": NO_CALLBACKS
    },
    "decimal": {"Decimal": NO_CALLBACKS},
    "fractions": {"Fraction": NO_CALLBACKS},
    "functools": {
        "cmp_to_key": Callbacks((0,), ("mycmp",)),
        "partial": FIRST,
        "reduce": Callbacks((0,), ("function",)),
    },
    "heapq": {
        "heapify heappop heappush heappushpop heapreplace heapify_max heappop_max heappush_max heappushpop_max "
        "heapreplace_max": NO_CALLBACKS,
        "merge": KEY,
        "nlargest nsmallest": Callbacks((2,), ("key",)),
    },
    "html": {"escape unescape": NO_CALLBACKS},
    "itertools": {
        "batched chain chain.from_iterable combinations combinations_with_replacement compress count cycle islice "
        "pairwise permutations product repeat tee zip_longest": NO_CALLBACKS,
        "dropwhile filterfalse starmap takewhile": FIRST,
        "accumulate": Callbacks((1,), ("func",)),
        "groupby": Callbacks((1,), ("key",)),
    },
    "json": {"dump dumps": JSON_ENCODING, "load loads": JSON_DECODING},
    "keyword": {"iskeyword issoftkeyword": NO_CALLBACKS},
    "math": {
        "acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh degrees dist erf erfc exp exp2 expm1 "
        "fabs factorial floor fma fmax fmin fmod frexp fsum gamma gcd hypot isclose isfinite isinf isnan isnormal "
        "isqrt issubnormal lcm ldexp lgamma log log10 log1p log2 modf nextafter perm pow prod radians remainder "
        "signbit sin sinh sqrt sumprod tan tanh trunc ulp": NO_CALLBACKS
    },
    "operator": {
        "abs add and_ attrgetter concat contains countOf delitem eq floordiv ge getitem gt iadd iand iconcat "
        "ifloordiv ilshift imatmul imod imul index indexOf inv invert ior ipow irshift is_ is_none is_not is_not_none "
        "isub itemgetter itruediv ixor le length_hint lshift lt matmul methodcaller mod mul ne neg not_ or_ pos pow "
        "rshift setitem sub truediv truth xor": NO_CALLBACKS,
        "call": FIRST,
    },
    "os": {"fsdecode fsencode fspath": NO_CALLBACKS},
    "os.path": {
        "abspath basename commonpath dirname exists expanduser getmtime getsize isabs isdir isfile islink join "
        "lexists normcase normpath realpath relpath split splitdrive splitext": NO_CALLBACKS
    },
    "random": {
        "betavariate choice choices expovariate gammavariate gauss getrandbits lognormvariate normalvariate "
        "paretovariate randbytes randint random randrange sample seed shuffle triangular uniform vonmisesvariate "
        "weibullvariate": NO_CALLBACKS
    },
    "re": {
        "compile escape findall finditer fullmatch match prefixmatch search split": NO_CALLBACKS,
        "sub subn": Callbacks((1,), ("repl",)),
    },
    "statistics": {
        "correlation covariance fmean geometric_mean harmonic_mean linear_regression mean median median_grouped "
        "median_high median_low mode multimode pstdev pvariance quantiles stdev variance": NO_CALLBACKS
    },
    "string": {"Template capwords": NO_CALLBACKS},
    "struct": {"calcsize iter_unpack pack pack_into unpack unpack_from": NO_CALLBACKS},
    "sys": {"intern": NO_CALLBACKS},
    "textwrap": {"dedent fill shorten wrap": NO_CALLBACKS, "indent": Callbacks((2,), ("predicate",))},
    "time": {
        "gmtime localtime mktime monotonic monotonic_ns perf_counter perf_counter_ns process_time process_time_ns "
        "strftime time time_ns": NO_CALLBACKS
    },
    "typing": {"cast": NO_CALLBACKS},
    "unicodedata": {"category combining decimal digit east_asian_width lookup name normalize numeric": NO_CALLBACKS},
    "zlib": {"adler32 crc32": NO_CALLBACKS},
}
FUNCTIONS = {
    f"{module}.{name}": callbacks
    for module, groups in _MEMBERS.items()
    for names, callbacks in groups.items()
    for name in names.split()
}
PACKAGES = frozenset(origin.partition(".")[0] for origin in FUNCTIONS)
FUNCTION_NAMES = frozenset(origin.rpartition(".")[2] for origin in FUNCTIONS)
# What these return only fetches items or attributes, so it is as good a callback as a builtin.
GETTERS = ("operator.itemgetter", "operator.attrgetter")

BUILTIN_TYPES = (str, bytes, bytearray, int, float, complex, list, tuple, dict, set, frozenset, range)
# Written out, so that `collections` and `re` need not be imported.
_DEQUE_METHODS = "appendleft extendleft popleft rotate __copy__"
_PATTERN_METHODS = "findall finditer fullmatch match prefixmatch scanner search __deepcopy__"
METHODS = {
    **dict.fromkeys([name for kind in BUILTIN_TYPES for name in dir(kind)], NO_CALLBACKS),
    **dict.fromkeys(f"{_DEQUE_METHODS} {_PATTERN_METHODS}".split(), NO_CALLBACKS),
    "sort": KEY,
    "sub": Callbacks((0,), ("repl",)),
    "subn": Callbacks((0,), ("repl",)),
}
