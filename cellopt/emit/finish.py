"""Gives compiled code its written names and positions, and the table that its handlers read."""

import inspect
import marshal
import re
from itertools import groupby
from types import CodeType
from typing import Any

from cellopt.analysis.module import SHARED_KINDS, constant_key, shared_constants
from cellopt.emit.assembler import NOP, Assembly, Position, line_table
from cellopt.ir import markers
from cellopt.rewrite.core.job import Frame, Job, Unit

SUFFIX = re.compile(r"\.\d+")


class Finisher:
    def __init__(self, job: Job, plain: CodeType) -> None:
        self.job = job
        self.plain = plain
        # Equal constants of a module are one object, and stay so.
        self.constants = job.module.constants if job.inlines_module_function else shared_constants(plain)

    def root(self, code: CodeType) -> CodeType:
        return self.finish(code, self.job.root, self.plain.co_qualname).replace(co_flags=self.plain.co_flags)

    def nested(self, code: CodeType, compiled: str, written: str) -> CodeType:
        """The code around it has the qualified name `written`, but was compiled under another."""
        unit = None if code.co_name == "__annotate__" else self.job.tags[code.co_firstlineno // self.job.stride].made
        qualname = SUFFIX.sub("", code.co_qualname)
        if code.co_qualname.startswith(compiled + "."):
            qualname = written + SUFFIX.sub("", code.co_qualname.removeprefix(compiled))
        return self.finish(code, unit, unit.scope.qualname if unit else qualname)

    def finish(self, code: CodeType, unit: Unit | None, qualname: str) -> CodeType:
        if unit:
            _check(code, unit)
        if unit and unit.plans:
            from cellopt.emit.entry_fold import fold

            code = fold(code, unit.scope, unit.plans, unit.built)
        first_line = unit.scope.line if unit else code.co_firstlineno % self.job.stride
        fields: dict[str, Any] = {"co_varnames": code.co_varnames, "co_cellvars": code.co_cellvars}
        tags = {line // self.job.stride for _, _, line in code.co_lines() if line}
        table = b""
        if len(tags) > 1 or first_line != code.co_firstlineno % self.job.stride or _has_markers(code):
            table = self.reassemble(code, unit, first_line, fields)
        names = _visible_names(code, unit, fields["co_varnames"] + fields["co_cellvars"])
        for field in ("co_varnames", "co_cellvars"):
            fields[field] = tuple(names[name] for name in fields[field])
        return code.replace(
            co_name=unit.scope.name if unit else code.co_name,
            co_qualname=qualname,
            co_filename=self.plain.co_filename,
            co_firstlineno=first_line,
            co_nlocals=len(fields["co_varnames"]),
            co_freevars=tuple(SUFFIX.sub("", name) for name in code.co_freevars),
            co_consts=tuple(
                self.nested(value, code.co_qualname, qualname)
                if type(value) is CodeType
                else self.constant(value, table)
                for value in fields.pop("co_consts", code.co_consts)
            ),
            **fields,
        )

    def constant(self, value: Any, table: bytes) -> Any:
        if type(value) is str and value == markers.TABLE:
            return table
        return self.constants.get(constant_key(value), value) if type(value) in SHARED_KINDS else value

    def reassemble(self, code: CodeType, unit: Unit | None, first_line: int, fields: dict[str, Any]) -> bytes:
        assembly = Assembly(code)
        fields["co_varnames"], fields["co_cellvars"] = assembly.defer_cells(unit.deferred_cells if unit else set())
        assembly.replace_markers()
        if _has_markers(code):
            assembly.delete_nops()
        units, positions, fields["co_exceptiontable"] = assembly.close_gaps()
        # A traceback entry takes its columns from an instruction, so each inlined call leaves one, after the end.
        frames = unit.frames if unit else []
        calls = {frame: 2 * (len(positions) + index) for index, frame in enumerate(frames)}
        positions += [frame.position for frame in frames]
        runs, spans, offset, inlined_units = [], [(0, 0)], 0, 0
        for tagged, run in groupby(positions):
            position, frame = self.decode(tagged, unit)
            runs.append((position, len(list(run))))
            if position[0] is not None and (tag := frame.tag if frame else 0) != spans[-1][1]:
                spans.append((offset, tag))
            if spans[-1][1]:
                inlined_units |= (1 << runs[-1][1]) - 1 << offset // 2
            offset += 2 * runs[-1][1]
        fields["co_code"] = units + bytes([NOP, 0]) * len(frames)
        fields["co_linetable"] = line_table(first_line, runs)
        fields["co_stacksize"], fields["co_consts"] = assembly.stack_size, assembly.constants
        inlined = {}
        for frame, call in calls.items():
            scope, caller = frame.scope, self.decode(frame.position, unit)[1]
            kind = "generator" if scope.is_generator else "coroutine" if scope.is_async else ""
            inlined[frame.tag] = caller.tag if caller else 0, call, (scope.name, scope.qualname, scope.line), kind
        return marshal.dumps((tuple(spans[1:]), inlined), 4) + inlined_units.to_bytes(offset // 16 + 1)

    def decode(self, position: Position, unit: Unit | None) -> tuple[Position, Frame | None]:
        line, end_line, column, end_column = position
        if not line:
            return position, None
        stride = self.job.stride
        frame = self.job.tags[line // stride].frame
        written = line % stride, max((end_line or line) % stride, line % stride), column, end_column
        return written, frame if frame and frame.unit is unit else None


def _check(code: CodeType, unit: Unit) -> None:
    """The compiler infers these from the tree, so a pass that moves code could change them without a sign."""
    written = {name for scope in unit.scope.sharing_its_frame() for name in scope.variables}
    written.update(unit.globals, code.co_freevars)  # `:=` in a comprehension can give these a slot that is never used
    if strays := {name for name in code.co_varnames + code.co_cellvars if "." not in name} - written:
        raise AssertionError(f"`{min(strays)}` has become a local variable of `{unit.scope.name}`")
    if bool(code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR)) != unit.scope.is_generator:
        raise AssertionError(f"`{unit.scope.name}` has become another kind of function")


def _has_markers(code: CodeType) -> bool:
    return "<" in "".join(code.co_names) or any(
        type(value) is str and value == markers.TABLE for value in code.co_consts
    )


def _visible_names(code: CodeType, unit: Unit | None, variables: tuple[str, ...]) -> dict[str, str]:
    """A parameter in place of a cell is named as written. A temporary gets a name that no lookup or hint will find."""
    names = {name: name for name in variables}
    captured = {variable.name for variable in unit.scope.free} if unit else set()
    for index, name in enumerate(list(names)):
        written = SUFFIX.sub("", name)
        if written and written != name:
            is_captured = index < code.co_argcount and written in captured and written not in names.values()
            names[name] = written if is_captured else f"<{index}>"
    return names
