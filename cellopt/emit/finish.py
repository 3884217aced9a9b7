"""Finishes a compiled function and the code inside it: written names and positions, then the verifier."""

from types import CodeType
from typing import Any

from cellopt.analysis.instructions import CO_ASYNC_GENERATOR, CO_GENERATOR, CO_NESTED
from cellopt.analysis.module import SHARED_KINDS, constant_key, shared_constants
from cellopt.emit.assembler import assemble, written_locations
from cellopt.emit.listing import Listing
from cellopt.emit.slots import SUFFIX
from cellopt.emit.verify import faults
from cellopt.ir.markers import LOOKUP, PROBE, Marker
from cellopt.rewrite.core.bindings import ExpectedCode, Unit
from cellopt.rewrite.core.job import Job


class UnsafeCode(Exception):
    """The verifier has refused what a pass made, so the function stays plain."""


class Finisher:
    def __init__(self, job: Job, plain: CodeType, markers: dict[str, Marker]) -> None:
        self.job, self.plain, self.markers = job, plain, markers
        # Equal constants of a module are one object, and stay so.
        uses_module = job.inlines_module_function or plain is job.module.code
        self.constants = job.module.constants if uses_module else shared_constants(plain)
        self.finished: dict[object, CodeType] = {}  # by unit, or by name and line for a `def` that stays as written

    def root(self, code: CodeType) -> CodeType:
        finished = self.finish(code, self.job.root, self.plain.co_qualname)
        return finished if self.job.root.scope.is_top_level else finished.replace(co_flags=self.plain.co_flags)

    def nested(self, code: CodeType, compiled: str, written: str) -> CodeType:
        """The code around it has the qualified name `written`, but was compiled under another."""
        unit = self.job.tags[code.co_firstlineno // self.job.stride].made
        qualname = SUFFIX.sub("", code.co_qualname)
        if unit and code.co_name != "__annotate__":
            self.finished[unit] = self.finish(code, unit, unit.scope.qualname)
            return self.finished[unit]
        if unit and "<locals>" in unit.scope.qualname:  # its function may have moved out of an inlined one
            qualname = unit.scope.qualname.rpartition("<locals>")[0] + "<locals>" + qualname.rpartition("<locals>")[2]
        elif code.co_qualname.startswith(compiled + "."):
            qualname = written + SUFFIX.sub("", code.co_qualname.removeprefix(compiled))
        finished = self.finished[code.co_name, code.co_firstlineno] = self.finish(code, None, qualname)
        return finished

    def finish(self, code: CodeType, unit: Unit | None, qualname: str) -> CodeType:
        if unit:
            _check(code, unit)
        if unit and unit.plans:
            from cellopt.emit.entry_fold import fold

            code = fold(code, unit, self.markers)
        first_line = unit.scope.line if unit else code.co_firstlineno % self.job.stride
        fields: dict[str, Any] = {"co_freevars": tuple(SUFFIX.sub("", name) for name in code.co_freevars)}
        if is_edited := _needs_assembling(code, unit):
            fields = assemble(Listing(code, self.job, unit), self.markers, first_line)
        elif self._has_moved(code, first_line):  # other libraries may read the instructions, so they stay as they are
            fields["co_linetable"] = written_locations(code, self.job, first_line)
        constants = [
            self.nested(value, code.co_qualname, qualname) if type(value) is CodeType else self.constant(value)
            for value in code.co_consts
        ]
        for value in fields.pop("co_consts", ())[len(constants) :]:
            constants.append(self.finished.get(value.of, value) if type(value) is ExpectedCode else value)
        if unit and unit.scope.parent and unit.scope.parent.is_top_level:
            fields["co_flags"] = code.co_flags & ~CO_NESTED
        finished = code.replace(
            co_name=unit.scope.name if unit else code.co_name,
            co_qualname=qualname,
            co_filename=self.plain.co_filename,
            co_firstlineno=first_line,
            co_consts=tuple(constants),
            **fields,
        )
        if is_edited and (found := faults(finished)):
            raise UnsafeCode(f"{qualname}: {'; '.join(found)}")
        return finished

    def _has_moved(self, code: CodeType, first_line: int) -> bool:
        stride = self.job.stride
        tags = {line // stride for _, _, line in code.co_lines() if line}
        return first_line != code.co_firstlineno % stride or len(tags | {code.co_firstlineno // stride}) > 1

    def constant(self, value: Any) -> Any:
        if type(value) not in SHARED_KINDS:
            return value
        if (key := constant_key(value)) in self.constants:
            return self.constants[key]
        # The list in `(x for x in [0.5])` may be folded into a tuple only once a plain loop runs over it.
        return tuple(map(self.constant, value)) if type(value) is tuple else value


def _needs_assembling(code: CodeType, unit: Unit | None) -> bool:
    # After a fold, the location table is written anew too: the `bytecode` library damages one with a column past 127.
    if unit and (unit.temporaries or unit.frames or unit.helpers_cells or unit.plans or unit.replaced_variables()):
        return True
    return any(name.startswith(("<", LOOKUP, PROBE)) for name in code.co_names)


def _check(code: CodeType, unit: Unit) -> None:
    """The compiler infers these from the tree, so a pass that moves code could change them without a sign."""
    written = {name for scope in unit.scope.sharing_its_frame() for name in scope.variables}
    written.update(
        unit.globals, code.co_freevars, [".0"]
    )  # `:=` in a comprehension can give these a slot that is never used
    if strays := {*code.co_varnames, *code.co_cellvars} - written - unit.temporaries.keys() - {".0"}:
        raise AssertionError(f"`{min(strays)}` has become a local variable of `{unit.scope.name}`")
    if strays := {name for name in code.co_names if SUFFIX.search(name)}:
        raise AssertionError(f"the temporary `{min(strays)}` has become a global in `{unit.scope.name}`")
    if bool(code.co_flags & (CO_GENERATOR | CO_ASYNC_GENERATOR)) != unit.scope.is_generator:
        raise AssertionError(f"`{unit.scope.name}` has become another kind of function")
