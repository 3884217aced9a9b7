"""Closes the gaps that CPython leaves in its own exception tables, and nothing else."""

import sys

from cellopt.emit.instructions import Instruction, decode, encode


def mended(code):
    instructions = decode(code)
    for index, jump in enumerate(instructions):
        if jump.name == "JUMP_BACKWARD" and not jump.handler:
            test = index - 1 - (instructions[index - 1].name == "NOT_TAKEN")
            if instructions[test].name.startswith("POP_JUMP_IF"):
                jump.handler = instructions[test].handler or instructions[test - 1].handler
    if sys.version_info < (3, 13):  # the handler is looked up just before the jump's target
        for jump in [each for each in instructions if "BACKWARD" in each.name and "NO_INTERRUPT" not in each.name]:
            head, index = jump.target, instructions.index(jump.target)
            if instructions[index - 1].handler != head.handler:
                instructions.insert(index, Instruction("NOP", 0, head.position, head.handler))
    return code.replace(**encode(instructions, code.co_firstlineno))
