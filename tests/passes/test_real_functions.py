"""Local functions that have to exist, because an unseen call could look for them in their owner's frame."""

import pytest

from tests.passes.checks import declines, fires, rows

PROGRAM = """
import sys
unseen = [lambda: sorted(filter(str.isidentifier, sys._getframe(1).f_locals)), lambda function: None]
def owner(size, room):
    def fits(job): return job <= room
    print(unseen[0]())
{}
print(owner(3, 5))
"""


def program(*lines):
    return PROGRAM.format("\n".join(f"    {line}" for line in lines))


@pytest.mark.parametrize(
    "lines",
    rows(
        called=["return fits(job=size)"],
        given_to_a_seen_call=["print(sorted([9, 1], key=fits))", "return fits(job=size)"],
        returned=["if not fits(job=size): return fits"],
    ),
)
def test_is_still_inlined(lines):
    """A call with keywords costs more than the guard on the function's code."""
    fires(program(*lines), "inline")


@pytest.mark.parametrize(
    "lines",
    rows(
        given_to_unseen_code=["unseen[1](fits)", "return fits(size)"],
        stored=["unseen[0] = fits", "return fits(size)"],
        cell_emptied=[
            "del fits.__closure__[0].cell_contents",
            "try: fits(size)",
            "except NameError as error: return error",
        ],
    ),
)
def test_is_called_for_real_once_its_owner_hands_it_out(lines):
    declines(program(*lines), "inline")
