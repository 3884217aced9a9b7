"""The first process of `cellopt profile`: runs a program plain, counts what it does, and writes the counts to a file.

An event for every instruction would be too slow. So code is cut into stretches that end at a jump or a call, and only
the first variable access of each is counted. So is each call.
"""

import atexit
import dis
import marshal
import os
import sys
import threading
from collections import Counter
from importlib.machinery import ModuleSpec
from types import CodeType, FrameType, ModuleType
from typing import Any

from cellopt.hook import PACKAGE_FOLDER, runner
from cellopt.hook.settings import Settings
from cellopt.hook.unpatched import BUILTINS

__builtins__ = BUILTINS

TOOL_ID = 4  # not one of those reserved for debuggers, coverage and profilers, which the program may use
IS_FUNCTION, IS_GENERATOR = 0x1, 0x220
KINDS = {"FAST": "local", "DEREF": "cell", "CLASSDEREF": "cell", "GLOBAL": "global", "NAME": "global"}
# How many variables of each kind an instruction reads or writes; some do two at once.
ACCESSES = {
    name: [KINDS[word] for word in name.split("_") if word in KINDS]
    for name in dis.opmap
    if name.startswith(("LOAD_", "STORE_", "DELETE_")) and name != "LOAD_FAST_AND_CLEAR"
}
CALLS = ("CALL", "CALL_KW", "CALL_FUNCTION_EX")
ENDS_STRETCH = ("CALL", "JUMP", "FOR_ITER", "SEND", "YIELD", "RETURN", "RAISE", "IMPORT")


class Tally:
    """The counts of one code object."""

    def __init__(self, code: CodeType) -> None:
        self.code = code  # keeps its `id` in use
        self.calls = self.resumes = 0
        self.stretches: dict[int, list[str]] = {}
        # Where each access and call starts in the source, with the offset that is counted for it.
        self.starts: dict[str, list[tuple[Any, int]]] = {"access": [], "call": []}
        self.makes: dict[int, tuple[CodeType, Any]] = {}  # the code and the position of a function
        self._read()
        calls = [offset for _, offset in self.starts["call"]]
        self.hits = dict.fromkeys([*self.stretches, *self.makes, *calls], 0)  # by offset

    def _read(self) -> None:
        steps = dis.Bytecode(self.code)
        handlers = {entry.target for entry in steps.exception_entries}  # type: ignore[attr-defined]
        stretch, first, prefix, made, started = None, 0, None, self.code, False
        for step in steps:
            if step.is_jump_target or step.offset in handlers:
                stretch = None
            if step.opname == "EXTENDED_ARG":
                prefix = prefix or step.offset
                continue
            # Tracing reports an instruction at its first prefix.
            offset, prefix = prefix if prefix and sys.version_info < (3, 12) else step.offset, None
            started |= step.opname == "RESUME"
            if isinstance(step.argval, CodeType):
                made = step.argval
            elif step.opname == "MAKE_FUNCTION":
                self.makes[offset] = made, step.positions
            elif started and ACCESSES.get(step.opname):
                if stretch is None:
                    stretch = self.stretches[offset] = []
                    first = offset
                stretch += self._kinds(step)
                self.starts["access"].append((step.positions, first))
            elif any(word in step.opname for word in ENDS_STRETCH):
                stretch = None
                if step.opname in CALLS:
                    self.starts["call"].append((step.positions, offset))

    def _kinds(self, step: dis.Instruction) -> list[str]:
        """From 3.13, a cell on its way into a closure is loaded like a local, but that reads no variable."""
        kinds = ACCESSES[step.opname]
        names = step.argval if isinstance(step.argval, tuple) else [step.argval]
        cells = self.code.co_cellvars + self.code.co_freevars
        return [kind for kind, name in zip(kinds, names, strict=False) if kind != "local" or name not in cells]


tallies: dict[int, Tally | None] = {}  # None for code that is not the program's
_ignored: list[CodeType] = []


def tally_of(code: CodeType) -> Tally | None:
    try:
        return tallies[id(code)]
    except KeyError:
        if code.co_filename.startswith((PACKAGE_FOLDER + os.sep, "<frozen importlib", "<frozen runpy")):
            _ignored.append(code)
            return tallies.setdefault(id(code), None)
        return tallies.setdefault(id(code), Tally(code))


if sys.version_info >= (3, 12):

    def start() -> None:
        tools, events = sys.monitoring, sys.monitoring.events

        def on_start(code: CodeType, offset: int) -> object:
            if not (tally := tally_of(code)):
                return tools.DISABLE
            tally.calls += 1
            return None

        def on_resume(code: CodeType, offset: int) -> object:
            if not (tally := tally_of(code)):
                return tools.DISABLE
            tally.resumes += 1
            return None

        def on_instruction(code: CodeType, offset: int) -> object:
            try:
                tallies[id(code)].hits[offset] += 1  # type: ignore[union-attr]
            except (KeyError, AttributeError):
                return tools.DISABLE
            return None

        tools.use_tool_id(TOOL_ID, "cellopt profile")
        tools.register_callback(TOOL_ID, events.PY_START, on_start)
        tools.register_callback(TOOL_ID, events.PY_RESUME, on_resume)
        tools.register_callback(TOOL_ID, events.INSTRUCTION, on_instruction)
        tools.set_events(TOOL_ID, events.PY_START | events.PY_RESUME | events.INSTRUCTION)

    def stop() -> None:
        sys.monitoring.set_events(TOOL_ID, 0)

else:

    def _on_call(frame: FrameType, event: str, argument: object) -> Any:
        if not (tally := tally_of(frame.f_code)):
            return None
        operation, resumed = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
        if operation == dis.opmap["RESUME"]:  # otherwise an exception is thrown in, as by `close`
            tally.resumes += bool(resumed)
            tally.calls += not resumed
        hits = tally.hits

        def on_instruction(frame: FrameType, event: str, argument: object) -> None:
            if event == "opcode" and frame.f_lasti in hits:
                hits[frame.f_lasti] += 1

        frame.f_trace_lines, frame.f_trace_opcodes = False, True
        return on_instruction

    def start() -> None:
        threading.settrace(_on_call)
        sys.settrace(_on_call)

    def stop() -> None:
        threading.settrace(None)
        sys.settrace(None)


def _module_names() -> dict[str, str]:
    """By file. A path does not tell the name if the program has added to `sys.path`."""
    modules = [module for module in sys.modules.copy().values() if issubclass(type(module), ModuleType)]
    # Any usual lookup would load a lazy module.
    specs = [object.__getattribute__(module, "__dict__").get("__spec__") for module in modules]
    return {spec.origin: spec.name for spec in specs if type(spec) is ModuleSpec and spec.origin}


def results(folder: str) -> dict[str, Any]:
    """A record for each function that was made and each file that ran. Relative paths start from `folder`."""
    counted = {key: tally for key, tally in tallies.copy().items() if tally}
    accesses = Counter(dict.fromkeys(KINDS.values(), 0))
    functions: dict[int, dict[str, Any]] = {}
    files: dict[str, dict[str, Any]] = {}
    modules = _module_names()
    for tally in counted.values():
        name = tally.code.co_filename
        name = name if name[:1] == "<" else os.path.normpath(os.path.join(folder, name))
        file = files.setdefault(name, {"accesses": 0, "frames": 0, "created": 0, "access": {}, "call": {}})
        file["module"] = modules.get(tally.code.co_filename, "")
        file["frames"] += tally.calls + tally.resumes
        for offset, kinds in tally.stretches.items():
            if hits := tally.hits[offset]:
                file["accesses"] += hits * len(kinds)
                for kind in kinds:
                    accesses[kind] += hits
        for kind, starts in tally.starts.items():
            for position, offset in starts:
                start = position.lineno or 0, position.col_offset or 0
                file[kind][start] = max(tally.hits[offset], file[kind].get(start, 0))
        for offset, (code, position) in tally.makes.items():
            if id(code) not in counted:  # so that a site inside it is not given the count of the next call after it
                file["call"].setdefault((position.end_lineno or 0, position.end_col_offset or 0), 0)
            if tally.hits[offset] and code.co_flags & IS_FUNCTION:
                file["created"] += tally.hits[offset]
                own = counted.get(id(code))
                record = {
                    "file": name,
                    "line": position.lineno or code.co_firstlineno,
                    "offset": position.col_offset or 0,
                    "function": code.co_qualname,
                    "is_nested": bool(tally.code.co_flags & IS_FUNCTION),
                    "is_generator": bool(code.co_flags & IS_GENERATOR),
                    "created": 0,
                    "calls": own.calls if own else 0,
                    "resumes": own.resumes if own else 0,
                }
                functions.setdefault(id(code), record)["created"] += tally.hits[offset]  # `finally` is compiled twice
    return {"accesses": dict(accesses), "files": files, "functions": list(functions.values())}


def main(destination: str, *program: str) -> None:
    process, folder = os.getpid(), os.getcwd()

    @atexit.register  # the first to be registered runs last, after the program's threads and handlers
    def save() -> None:
        stop()
        if os.getpid() == process:
            with open(destination, "wb") as file:
                marshal.dump(results(folder), file)

    start()
    try:
        runner.run(Settings(exclude=["*"]), list(program))
    except (Exception, KeyboardInterrupt):
        stop()  # printing the traceback is not the program's work
        raise
