import pytest

from tests.passes.checks import declines, fires, rows
from tests.passes.test_inline import program

BUMP = "def g():\n    box[0] += k\ng()\n"
SPAN = """
def span(*args, **options):
    if len(args) > 2: raise TypeError('too many')
    start = args[0]
    stop = args[1] if len(args) > 1 else 10
    step = options.pop('step', 1)
    return (stop - start) // step
"""


@pytest.mark.parametrize(
    "body",
    rows(
        escapes="box = [0]\n" + BUMP + "return box",
        variable_key="box = [0]\n" + BUMP + "return box[k - 2]",
        missing_key="box = [0]\n" + BUMP + "return box[1]",
        new_key="box = {0: 0}\n" + BUMP + "box['new'] = 1",
        item_deleted="box = [0]\n" + BUMP + "del box[0]",
        closure_escapes="box = [0]\ndef g(): return box[0]\nreturn [g][0]()",
        wrong_call="return span(1, 2, 3)",
        spread_call="return span(*xs[:2])",
    ),
)
def test_declines(body):
    declines(program(body, SPAN), "slots")


@pytest.mark.parametrize(
    "body",
    rows(
        list="box = [0, 1]\n" + BUMP + "return box[0], box[-1]",
        dict="box = {0: 0, 'n': print('once')}\n" + BUMP + "box['n'], box[0] = box[0], 5\nreturn box['n']",
        changed_in_mid_expression="box = [1]\ndef g():\n    box[0] += 1\n    return 1\nreturn box[0] + g() + box[0]",
        call="return span(k), span(0, 8, step=k), span(k, step=0)",
    ),
)
def test_fires(body):
    fires(program(body, SPAN), "slots")
