"""numba compiles bytecode, and takes captured values from cells."""

from tests.libraries.harness import needs, same

pytestmark = needs("numba")

KERNELS = """
    def squares(count):
        def square(number):
            return number * number
        return sum([square(number) for number in range(count)])

    def scaler(factor):
        offset = 1
        def scale(number):
            return number * factor + offset
        return scale

    def add(*args):
        first, second = args
        return first + second
"""


def test_functions_marked_for_numba_keep_their_bytecode(project):
    run = same(
        project,
        """
        from tools import njit
        import direct

        @njit
        def shifted(count, step):
            def shift(number):
                return number + step
            return sum([shift(number) for number in range(count)])

        def driver(counts):
            return tuple(shifted(count, 1) for count in counts)

        print(driver([3, 4]), direct.results())
        """,
        tools="from numba import njit",
        direct=KERNELS
        + """
    import numba

    def results():
        return numba.njit(squares)(4), numba.njit(scaler(3))(2), numba.njit(add)(1, 2)
    """,
    )
    assert run.lines == ["(6, 10) (14, 7, 3)"]
    assert run.functions() == {"driver"}
    assert "@njit" in run.reasons("shifted")
    assert not run.functions("direct")
    assert "imports numba" in run.reasons("squares", "direct")


def test_functions_from_a_module_that_never_names_numba(project):
    run = same(
        project,
        """
        import kernels
        from numba import njit

        print(njit(kernels.squares)(4), njit(kernels.scaler(3))(2), njit(kernels.add)(1, 2))
        """,
        kernels=KERNELS,
    )
    assert run.lines == ["14 7 3"]
    assert "squares" in run.functions("kernels")
