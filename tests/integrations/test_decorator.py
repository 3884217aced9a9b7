import pytest

# A fused generator expression has no frame of its own, which an operator can see.
PROBE = """
import sys

class Probe:
    def __gt__(self, other):
        print("plain" if sys._getframe(1).f_code.co_name == "<genexpr>" else "fused", end=" ")
        return True
"""


@pytest.fixture
def run(project):
    project.write("probe.py", PROBE)

    def run(source, *flags):
        project.write("app.py", source)
        return project.python(*flags, "app.py")

    return run


def test_functions_and_methods_with_no_hook(run):
    source = """
        import functools, sys, cellopt
        from probe import Probe

        def other(values):
            return all(value > 0 for value in values)

        @cellopt.optimize
        def function(values, floor=0):
            return all(value > floor for value in values)

        class Base:
            floor = 0

        class Shape(Base):
            @cellopt.optimize
            @classmethod
            def method(cls, values):
                return all(value > cls.floor for value in values)

            @cellopt.optimize
            @functools.cache
            def cached(self, values):
                return all(value > 0 for value in values)

        assert cellopt.optimize(function) is function
        for call in other, function, Shape.method, Shape().cached:
            assert call((Probe(),)) is True
        print("cellopt.hook.finder" in str(sys.meta_path), "bytecode" in sys.modules)
    """
    assert run(source, "-Werror") == run(source, "-Werror") == (0, "plain fused fused fused False False\n", "")


@pytest.mark.parametrize("outer", ["", "@cellopt.optimize"])
def test_closures_keep_their_cells(run, outer):
    source = f"""
        import cellopt
        from probe import Probe

        {outer}
        def make(start):
            floor, count = 0, [0]

            @cellopt.optimize
            def check(values):
                nonlocal start
                start += 1
                count[0] += 1
                return all(value > floor for value in values), start, count[0]

            return check

        first, second = make(0), make(10)
        print(first([Probe()]), first([0]), second([1]))
    """
    assert run(source, "-Werror") == (0, "fused (True, 1, 1) (False, 2, 2) (True, 11, 1)\n", "")


@pytest.mark.parametrize(
    "change, reason",
    [
        ("os.unlink('lib.py')", "is missing"),
        ("edit('>', '<')", "no longer matches"),
        ("edit('(', '')", "no longer matches"),
    ],
)
def test_warns_and_leaves_the_function_alone(project, run, change, reason):
    project.write("lib.py", "def f(values):\n    return all(value > 0 for value in values)\n")
    source = f"""
        import os, pathlib, cellopt, lib
        def edit(old, new, path=pathlib.Path("lib.py")):
            path.write_text(path.read_text().replace(old, new))
        code = lib.f.__code__
        {change}
        print(cellopt.optimize(lib.f).__code__ is code, lib.f([1]))
    """
    status, stdout, stderr = run(source)
    assert (status, stdout) == (0, "True True\n")
    assert "app.py:7: RuntimeWarning: cellopt: f stays plain" in stderr and reason in stderr


@pytest.mark.parametrize("traced", [False, True])
def test_is_quiet_under_the_hook_and_plain_under_a_tracer(run, traced):
    source = f"""
        import sys, cellopt
        from probe import Probe
        sys.settrace({"lambda *_: None" if traced else None})
        @cellopt.optimize
        def f(values):
            return all(value > 0 for value in values)
        f([Probe()])
    """
    flags = () if traced else ("-m", "cellopt", "run")
    assert run(source, "-Werror", *flags) == (0, "plain " if traced else "fused ", "")


def test_refuses_what_is_no_function(run):
    assert "TypeError: cellopt.optimize takes a function" in run("import cellopt; cellopt.optimize(len)")[2]


def test_class(run):
    source = """
        import dataclasses, functools, cellopt
        from probe import Probe

        def outside(self, values):
            return all(value > 0 for value in values)

        @cellopt.optimize
        @dataclasses.dataclass
        class Shape:
            size: int = 0
            borrowed = outside

            def method(self, values):
                return all(value > 0 for value in values)

            @staticmethod
            def static(values):
                return all(value > 0 for value in values)

            @functools.cached_property
            def cached(self):
                return all(value > 0 for value in [Probe()])

            @property
            def value(self):
                return all(value > 0 for value in [Probe()])

            @value.setter
            def value(self, values):
                all(value > 0 for value in values)

            class Inner:
                def method(self, values):
                    return all(value > 0 for value in values)

        shape = Shape()
        shape.method([Probe()]), shape.static([Probe()]), shape.cached, shape.value, Shape.Inner().method([Probe()])
        shape.value = [Probe()]
        shape.borrowed([Probe()])
    """
    assert run(source, "-Werror") == (0, "fused " * 6 + "plain ", "")


def test_no_guard_expects_code_that_the_module_does_not_have(run):
    source = """
        import cellopt
        from probe import Probe

        def double(n):
            return 2 * n

        @cellopt.optimize
        def check(values):
            for n in range(3):
                double(n)
            return all(value > 0 for value in values)

        check([Probe()])
        print("__code__" in check.__code__.co_names)
    """
    assert run(source) == (0, "fused False\n", "")
