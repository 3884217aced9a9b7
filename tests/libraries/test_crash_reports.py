"""Tools that show the variables of each frame in a traceback show the same through inlined code."""

import re

from tests.libraries.harness import needs, same

# The owners keep no local function in a variable: one that is never made may be missing from a report.
SHOP = """
    def share(prices, budget):
        return max(budget // price for price in prices if price < 50)

    def ranked(prices, budget):
        return list(map(lambda price: max(budget // step for step in (price, 1)), prices))

    def failures():
        for function in share, ranked:
            try:
                function([5, 99, 0], 100)
            except ZeroDivisionError as error:
                yield error
"""


def report(project, app, **keywords):
    run = same(project, app, shop=SHOP, **keywords)
    assert run.functions("shop") >= {"share", "ranked"}
    return "\n".join(run.lines)


def test_pdb_post_mortem(project):
    app = "import pdb, shop\nfor error in shop.failures(): pdb.post_mortem(error.__traceback__)"
    share = "p price, budget\nlist\np budget * 2\nup\nargs\np sorted(locals())\ndown\ncontinue\n"
    ranked = "p step, budget\nup\nargs\np price\nup\nargs\ncontinue\n"
    text = report(project, app, stdin=share + ranked)
    assert "(Pdb) (0, 100)" in text and "(Pdb) price = 0" in text and "(Pdb) ['budget', 'prices']" in text


def test_pytest_showlocals(project):
    project.write("test_shop.py", "import shop\ndef test_share(): shop.share([5, 0], 100)\n")
    project.write("test_ranked.py", "import shop\ndef test_ranked(): shop.ranked([5, 0], 100)\n")
    app = r"""
        import contextlib, io, re, pytest
        with contextlib.redirect_stdout(io.StringIO()) as output:
            pytest.main(["-l", "-q", "--tb=long", "-p", "no:cacheprovider"])
        print(re.sub(r"(?m)^\.0 .*\n\n?| in [\d.]+s", "", output.getvalue()).replace("\n\n", "\n"))
    """
    text = report(project, app)
    assert re.search(r"price += 0", text) and re.search(r"step += 0", text)


def test_rich(project):
    app = """
        import shop
        from rich.console import Console
        from rich.traceback import Traceback

        for error in shop.failures():
            shown = Traceback.from_exception(type(error), error, error.__traceback__.tb_next, show_locals=True)
            for frame in shown.trace.stacks[0].frames:
                frame.locals.pop(".0", None)
                frame.locals = dict(sorted(frame.locals.items()))
            Console(width=120).print(shown)
    """
    text = report(project, app)
    assert "in <genexpr>" in text and "price = 0" in text and "step = 0" in text


@needs("django")
def test_djangos_debug_page(project):
    app = """
        import django, shop
        from django.conf import settings
        from django.views.debug import ExceptionReporter

        settings.configure(DEBUG=True, SECRET_KEY="unused")
        django.setup()
        for error in shop.failures():
            reporter = ExceptionReporter(None, type(error), error, error.__traceback__.tb_next)
            for frame in reporter.get_traceback_data()["frames"]:
                print(frame["function"], frame["lineno"], frame["tb_area_colno"], frame["context_line"])
                print(sorted(pair for pair in frame["vars"] if pair[0] != ".0"))
            print("<td>price</td>" in reporter.get_traceback_html())
    """
    text = report(project, app)
    assert "[('budget', '100'), ('price', '0')]" in text and "False" not in text


@needs("sentry_sdk")
def test_sentrys_event(project):
    """The event is only built: there is no client to send it."""
    app = """
        import shop
        from sentry_sdk.utils import event_from_exception

        for error in shop.failures():
            event, _ = event_from_exception(error)
            for frame in event["exception"]["values"][0]["stacktrace"]["frames"][1:]:
                print(frame["module"], frame["function"], frame["lineno"], frame["context_line"])
                print(sorted(pair for pair in frame["vars"].items() if pair[0] != ".0"))
    """
    assert "[('budget', '100'), ('price', '0')]" in report(project, app)
