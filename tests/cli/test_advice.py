"""Each kind of advice that `explain` gives is followed once, and the site is then rewritten."""

import re
import textwrap
from pathlib import Path

import pytest

import cellopt
from cellopt.cli.sites import records_of
from cellopt.options import Options

FOR_THE_TOP_LEVEL = "move the statement into a function"
# The advice, a function's body that gets it, and the body after following it.
FOLLOWED = [
    ("write `x not in ...`", "return not name in (x.name for x in xs)", "return name not in (x.name for x in xs)"),
    (
        "give it a line of its own",
        "return '%s: %s' % (name, any(x > 0 for x in xs))",
        "found = any(x > 0 for x in xs)\n    return '%s: %s' % (name, found)",
    ),
    (
        "give it a line of its own",
        "return '%s: %s' % (name, ', '.join(x.upper() for x in xs))",
        "text = ', '.join(x.upper() for x in xs)\n    return '%s: %s' % (name, text)",
    ),
    (
        "rename one",
        "return all(form(name) for name in xs)",
        "return all(form(other) for other in xs)",
    ),
    (
        "give `next` a default",
        "try:\n        return next(x for x in xs if x)\n    except StopIteration:\n        return None",
        "try:\n        return next((x for x in xs if x), None)\n    except StopIteration:\n        return None",
    ),
]


@pytest.fixture
def generators(project):
    """The records of the generator expressions in a function's body."""

    def explain(body):
        path = project.write("site.py", f"def f(form, name, xs):\n    {body}\n")
        return [record for record in records_of(path, Options(frozenset(), False)) if record.kind == "generator"]

    return explain


@pytest.mark.parametrize("advice, before, after", FOLLOWED)
def test_following_advice_gets_the_rewrite(generators, advice, before, after):
    [declined], [rewritten] = generators(before), generators(after)
    assert not declined.applied and declined.reason.endswith(f"; {advice}")
    assert rewritten.applied


def test_following_advice_for_the_top_level_gets_the_rewrite(project):
    loop = "for row in rows:\n    print(any(check(x) for x in row))\n"
    sources = loop, f"def main():\n{textwrap.indent(loop, '    ')}"
    paths = (project.write("top.py", f"from elsewhere import check, rows\n{source}") for source in sources)
    [declined], [rewritten] = (
        [record for record in records_of(path, Options(frozenset(), False)) if record.kind == "generator"]
        for path in paths
    )
    assert not declined.applied and declined.reason.endswith(f"; {FOR_THE_TOP_LEVEL}")
    assert rewritten.applied


def test_no_advice_is_left_untried():
    """Advice is the end of a reason: a semicolon, and then an imperative."""
    folders = [Path(cellopt.__file__).with_name(name) for name in ("analysis", "rewrite", "emit", "toplevel")]
    text = "".join(path.read_text() for folder in folders for path in folder.rglob("*.py"))
    given = re.findall(r'; ((?:give|rename|move|make|use|write|put) [^"\n]*)"(?!")', text)
    assert set(given) == {FOR_THE_TOP_LEVEL, *(advice for advice, _, _ in FOLLOWED)}


@pytest.mark.parametrize(
    "body, reason",
    [
        ("return form(x for x in xs if any(y for y in x))", "in a part of the generator expression on line 2"),
        ("return form(x for x in xs if ''.join(y for y in x))", "in a part of the generator expression on line 2"),
        ("return '%s: %s' % (name, sorted.order(x for x in xs))", "it goes into `order`, and not straight into"),
    ],
)
def test_no_advice_where_it_would_not_help(generators, body, reason):
    record = generators(body)[-1]
    assert reason in record.reason and "line of its own" not in record.reason


def test_says_when_a_rewrite_is_for_some_inputs(project):
    source = """
        def grow(seen, xs):
            seen.extend(x + 1 for x in xs)
            return ", ".join(str(x) for x in xs)

        def span(*args):
            if len(args) == 3:
                start, stop = args[2], args[1]
            elif len(args) == 2:
                start, stop = args[0], args[1]
            else:
                return sum(args)
            return stop - start

        def price(amount, **options):
            tax = options.pop("tax", 0)
            return amount + tax

        def relay(function, **options):
            return function(**options), options
    """
    reasons = [record.reason for record in records_of(project.write("some.py", source), Options(frozenset(), False))]
    assert [reason.partition(", but only when ")[2] for reason in reasons] == [
        "`extend` is called on a `list`",
        "",
        "the length of `*args` is 2 or 3",
        "`**options` is empty",
        "it is empty",
    ]
