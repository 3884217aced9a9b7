"""`query` and `eval` look up `@name` in the frame of their caller, or `level` frames above it."""

from tests.libraries.harness import needs, same

pytestmark = needs("pandas")


def test_query_sees_the_variables_of_its_caller(project):
    run = same(
        project,
        """
        import pandas as pd
        from helpers import rows_where

        FRAME = pd.DataFrame({"price": [10, 20, 30, 40], "kind": list("abab")})
        TEXT = "price > @limit"

        def text_from_elsewhere(limits):
            limit = max(each for each in limits)
            return FRAME.query(TEXT).price.tolist()

        def in_a_local_function(limit):
            def count(low):
                return len(FRAME.query("@low < price"))
            return count(limit)

        def in_a_generator(limits):
            return tuple(len(FRAME.query(TEXT)) for limit in limits)

        def in_a_lambda(limits):
            return list(map(lambda limit: int(FRAME.eval(TEXT).sum()), limits))

        def top_level_eval(numbers):
            total = sum(number for number in numbers)
            return int(pd.eval("total + 1"))

        def through_a_helper(limits):
            limit = min(each for each in limits)
            box = [30]
            box[0] += 10
            return rows_where(FRAME, "@limit < price < @box[0]")

        def helper_in_a_generator(limits):
            return tuple(rows_where(FRAME, "price > @limit") for limit in limits)

        def no_query(factor):
            scaled = FRAME.assign(price=lambda frame: frame.price * factor)
            return tuple(int(group.price.sum()) for _, group in scaled.groupby("kind"))

        print(text_from_elsewhere([10, 20]), in_a_local_function(10), in_a_generator([10, 30]), in_a_lambda([10, 30]))
        print(top_level_eval([1, 2]), through_a_helper([10, 20]), no_query(2))
        print(helper_in_a_generator([20, 30]))
        """,
        helpers="""
        def rows_where(frame, text):
            return frame.query(text, level=1).price.tolist()
        """,
    )
    assert run.lines == ["[30, 40] 3 (3, 1) [3, 1]", "4 [20, 30] (80, 120)", "([30, 40], [40])"]
    assert {"no_query", "text_from_elsewhere"} <= run.functions()
    assert "counts frames" in run.reasons("in_a_generator")
    for function in "in_a_lambda", "top_level_eval":
        assert "reads its frame" in run.reasons(function)
    assert run.rewrites_in("pandas")
