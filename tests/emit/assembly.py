"""Functions written as bytecode, the same way for every version.

A line is `[label:] NAME [argument or label] [!handler depth [offset]] [@nowhere]`, and `;` also ends a line. An
argument is a slot, a name in quotes or a constant, and `#3` is the number itself.
The instructions in lower case stand for what each version needs.
"""

import ast
import re
import sys

from cellopt.emit.instructions import DIRECTIONS, NOWHERE, OPCODES, Handler, Instruction, encode
from tests.emit.samples import function

VERSION = sys.version_info[:2]
LINE = re.compile(r"(?:(\w+): )?(\w+)(?: ([^!@]+?))?(?: !(\w+) (\d+)( offset)?)?( @nowhere)?")
SPELLINGS = {
    "callable": ["PUSH_NULL"] if VERSION >= (3, 13) else ["PUSH_NULL", "SWAP 2"],  # after loading the function
    "call": ["PRECALL {}", "CALL {}"] if VERSION < (3, 12) else ["CALL {}"],
    "checked": ["LOAD_FAST {}"] if VERSION < (3, 12) else ["LOAD_FAST_CHECK {}"],
    "unless": ["POP_JUMP_FORWARD_IF_FALSE {}"] if VERSION < (3, 12) else ["POP_JUMP_IF_FALSE {}"],
    "truth": ["TO_BOOL"] if VERSION >= (3, 13) else ["NOP"],
    "index": ["PUSH_NULL"] if VERSION >= (3, 15) else ["NOP"],  # above an iterator that GET_ITER did not just leave
    "end_loop": {(3, 11): ["NOP"], (3, 12): ["END_FOR"], (3, 13): ["END_FOR", "POP_TOP"]}.get(
        VERSION, ["END_FOR", "POP_ITER"]
    ),
}
LOOP_DEPTH = 2 if VERSION >= (3, 15) else 1


def _lines(text):
    for line in filter(None, map(str.strip, re.split("[;\n]", text))):
        label, name, argument, *rest = LINE.fullmatch(line).groups()
        for spelling in SPELLINGS.get(name, [name + " {}"]):
            real_name, _, real_argument = spelling.format(argument or "").partition(" ")
            yield label, real_name, real_argument, *rest
            label = None


def assembled(text, prologue="RESUME 0", **fields):
    """The code of `f(a, b)`, whose other variables are `c` and `d`."""
    f = function("def f(a, b): c = d = None")
    lines = list(_lines(f"{prologue}; {text}"))
    instructions = [Instruction(line[1], 0, NOWHERE if line[-1] else (1, 1, 0, 1)) for line in lines]
    labels = {line[0]: instruction for line, instruction in zip(lines, instructions, strict=True)}
    constants, names = list(fields.pop("co_consts", ())), []
    for (_, name, argument, handler, depth, offset, _), instruction in zip(lines, instructions, strict=True):
        if name in DIRECTIONS:
            instruction.target = labels[argument]
        elif name == "LOAD_CONST" and not argument.startswith("#"):
            instruction.argument = len(constants)
            constants.append(ast.literal_eval(argument))
        elif argument.startswith("'"):
            has_flag = name == "LOAD_GLOBAL" or name == "LOAD_ATTR" and VERSION >= (3, 12)
            instruction.argument = len(names) << has_flag
            names.append(ast.literal_eval(argument))
        elif argument.isalpha():
            instruction.argument = "abcd".index(argument)
        else:
            instruction.argument = int(argument.lstrip("#") or 0)
        if handler:
            instruction.handler = Handler(labels[handler], int(depth), bool(offset))
    tables = {"co_consts": tuple(constants), "co_names": tuple(names), "co_stacksize": 12}
    return f.__code__.replace(**tables | encode(instructions, 1) | fields)


def is_available(text):
    return all(line[1] in OPCODES for line in _lines(text))
