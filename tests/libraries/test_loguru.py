"""loguru names the function and line of its caller, and prints tracebacks by walking them itself."""

from tests.libraries.harness import needs, same

pytestmark = needs("loguru")


def test_records_name_the_same_callers(project):
    run = same(
        project,
        """
        import sys
        from loguru import logger
        from helpers import note

        logger.remove()
        logger.add(sys.stdout, format="{function}:{line} {message}")

        def in_a_local_function(items):
            def visit(item):
                logger.info("visit {}", item)
            for item in items:
                visit(item)

        def in_a_generator(items):
            return any(logger.debug("check {}", item) for item in items)

        def in_a_lambda(items):
            return list(map(lambda item: logger.opt(depth=0).success("map {}", item), items))

        def through_a_helper(items):
            def visit(item):
                note(item)
            visit(sum(tuple(item for item in items)))

        for function in in_a_local_function, in_a_generator, in_a_lambda, through_a_helper:
            function([1])
        """,
        helpers="""
        from loguru import logger

        def note(item):
            logger.opt(depth=1).info("note {}", item)
            logger.opt(depth=2).info("note {}", item)
        """,
    )
    callers = [line.partition(":")[0] for line in run.lines]
    assert callers == ["visit", "<genexpr>", "<lambda>", "visit", "through_a_helper"]
    assert "through_a_helper" in run.functions()
    for function in "in_a_generator", "in_a_lambda":
        assert "counts frames" in run.reasons(function)
    assert run.rewrites_in("loguru")


def test_caught_errors_show_the_entries_of_inlined_code(project):
    run = same(
        project,
        """
        import sys
        from loguru import logger

        logger.remove()
        # `diagnose` prints locals and `backtrace` the frames below `__main__`, both of which may differ.
        logger.add(sys.stdout, format="{function}", diagnose=False, backtrace=False)

        @logger.catch
        def shares(total, parts):
            def share(part):
                return total // part
            return tuple(share(part) for part in parts)

        shares(6, [1, 0])
        """,
    )
    entries = [line.rpartition(" in ")[2] for line in run.lines if line.startswith("  File")]
    assert entries[-3:] == ["shares", "<genexpr>", "share"]
    assert run.functions() == {"shares"}
