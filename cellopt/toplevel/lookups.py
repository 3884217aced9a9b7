"""Makes hot top-level code look its variables up as a function looks up globals, which the interpreter can cache.

`LOAD_NAME` searches the locals, the globals and the builtins each time. That is the same as `LOAD_GLOBAL` only where
the locals are the globals, and those are a real `dict`.
"""

from collections.abc import Container, Sequence

from cellopt import versions
from cellopt.emit.instructions import CONDITIONAL_LOOP, Instruction, split_conditional_loop
from cellopt.emit.verify.flow import ANNOTATION_SET


def resolve_names(steps: list[Instruction], names: Sequence[str], lines: Container[int | None]) -> list[Instruction]:
    for step in steps:
        if step.name == "LOAD_NAME" and step.position[0] in lines and names[step.argument] != ANNOTATION_SET:
            step.name, step.argument = "LOAD_GLOBAL", step.argument << 1
        elif step.name == "STORE_NAME" and step.position[0] in lines:
            step.name = "STORE_GLOBAL"
    return _with_warm_up(steps, lines) if versions.WHILE_LOOPS_STAY_COLD else steps


def _with_warm_up(steps: list[Instruction], lines: Container[int | None]) -> list[Instruction]:
    """Top-level code runs once, so only a JUMP_BACKWARD makes the interpreter specialize it. `while` loops get one."""
    index_of = {step: index for index, step in enumerate(steps)}
    done: list[Instruction] = []
    for_loops: list[int] = []  # where those that are open end; their turns do the warming up
    for index, step in enumerate(steps):
        done.append(step)
        while for_loops and for_loops[-1] <= index:
            for_loops.pop()
        if step.name == "FOR_ITER" and step.target:
            for_loops.append(index_of[step.target])
        elif step.name.startswith(CONDITIONAL_LOOP) and step.position[0] in lines and not for_loops:
            done.append(split_conditional_loop(step, steps[index + 1]))
    return done
