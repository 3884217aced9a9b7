import re

import pytest

from tests.passes.checks import applied, declines, fires, rows

PROGRAM = """
def show(*args, **kwargs):
    kwargs["seen"] = len(args)
    return args, kwargs

def grow(mapping):
    mapping["grown"] = 1

class Base:
    def method(self, *args, **kwargs):
        return args, kwargs

class Derived(Base):
    def f(self, *args, **kwargs):
        {body}

for args, kwargs in [((), {{}}), ((1,), {{}}), ((1, 2), dict(a=1)), ((), dict(x=2))]:
    try:
        print(Derived().f(*args, **kwargs))
    except TypeError as error:
        print(error)
Derived().f(None, **{{"self": 0}})
"""
UNCOPIED = re.compile("without a copy|when the callee is Python code")


def program(*lines):
    return PROGRAM.format(body="\n        ".join(lines))


@pytest.mark.parametrize(
    "lines, is_uncopied",
    rows(
        packed=(["return show(*args, **kwargs)"], True),
        with_arguments=(["return super().method(1, len(args), **kwargs)"], True),
        on_two_lines=(["return (super()", "    .__init__(0, **kwargs)), kwargs"], False),
        in_an_iterable=(["return [x for x in show(0, **kwargs)], kwargs"], True),
        after_a_pop=(["return show(kwargs.pop('a', 0), **kwargs)"], True),
        in_each_branch=(["if args: return show(**kwargs)", "return dict(**kwargs)"], True),
        used_afterwards=(["return dict(**kwargs), kwargs"], False),
        repeated_function=(["for _ in 1, 2: print(show(0, **kwargs))", "return kwargs.copy()"], True),
        repeated_method=(["for _ in 1, 2: print(self.method(0, **kwargs))", "return kwargs.copy()"], True),
        in_a_fused_generator=(["return tuple(each(*args, **kwargs) for each in (show, dict))"], False),
        not_callable=(["return self.__doc__(1, **kwargs)"], True),
    ),
)
def test_fires(lines, is_uncopied):
    result = fires(program(*lines), "entry")
    assert any(UNCOPIED.search(decision.reason) for decision in applied(result, "entry")) == is_uncopied


@pytest.mark.parametrize(
    "lines",
    rows(
        escaped_before=(["other = kwargs", "return show(grow(other), **kwargs)"],),
        escaped_in_the_call=(["return show(grow(kwargs), **kwargs)"],),
        escaped_last_time_round=(["other = {}", "for _ in 1, 2: print(show(grow(other), **kwargs)); other = kwargs"],),
        filled_by_an_operand=(["return show(kwargs.setdefault('b', 0), **kwargs), kwargs"],),
        filled_by_a_closure=(["self.add = lambda: kwargs.update(b=0)", "return show(self.add(), **kwargs)"],),
        rebound=(["kwargs = args", "return show(**kwargs)"],),
        two_mappings=(["return show(**{'a': 0}, **kwargs)"],),
        with_a_keyword=(["return show(x=1, **kwargs)"],),
    ),
)
def test_declines(lines):
    declines(program(*lines), "entry")


def test_callee_in_c_gets_a_copy_that_it_may_keep():
    fires(
        """
        import operator
        def make(name, **options): pass
        def f(**kwargs):
            caller = make("format", **kwargs)
            kwargs["a"] = "changed"
            return caller("{a}")
        globals()["make"] = operator.methodcaller
        print(f(a="kept"))
        """,
        "entry",
    )
