"""What may happen to a program from outside, at one of its events: an error, a patch, or a tracer."""

import builtins
import functools
import gc
import re
import sys
import types
from typing import NamedTuple

from tests.generated import frames

ERRORS = ("StopIteration", "StopIteration", "ValueError", "KeyError", "IndexError", "TypeError", "KeyboardInterrupt")
LIBRARY_CALL = re.compile(r"\b((?:functools|itertools|collections|math|heapq)\.\w+)\(")
INJECTED_ERRORS, PATCHES = 3, 3
ACTIONS = {}


class Disturbance(NamedTuple):
    event: int  # counted from 1
    action: str  # a key of ACTIONS
    name: str


def action(function):
    ACTIONS[function.__name__] = function
    return function


def spy_on(world, original):
    def spy(*args, **kwargs):
        world.record(("patched", args, kwargs))
        world.mark_moment(releases_are_due=True)
        return original(*args, **kwargs)

    return spy


def look_up(world, dotted):
    first, *rest = dotted.split(".")
    return functools.reduce(lambda owner, name: getattr(owner, name, None), rest, world.namespace.get(first))


def callers_variable(world, name):
    return world.caller and frames.values_in(world.caller).get(name)


@functools.cache
def other_code(cells):
    names = "".join(f"cell{index}, " for index in range(cells))
    return eval(f"lambda {names}: lambda *args, **kwargs: 3 if args is not None else ({names})")(*range(cells)).__code__


def set_code(world, function):
    if isinstance(function, types.FunctionType):
        function.__code__ = other_code(len(function.__closure__ or ()))
        world.loops_at_patch = frames.places_of_possibly_seen_loops(world.caller, world.namespace)


def set_defaults(function):
    if isinstance(function, types.FunctionType):
        function.__defaults__ = (4,) * len(function.__defaults__ or "1")
        function.__kwdefaults__ = dict.fromkeys(function.__kwdefaults__ or (), 4)


@action
def raise_error(world, name):
    world.errors += 1
    raise getattr(builtins, name)("injected")


@action
def patch_builtin(world, name):
    world.namespace["__builtins__"][name] = spy_on(world, getattr(builtins, name))


@action
def patch_global(world, name):
    if callable(original := world.namespace.get(name, getattr(builtins, name, None))):
        world.namespace[name] = spy_on(world, original)


@action
def patch_attribute(world, dotted):
    """Of a module or a class."""
    if original := look_up(world, dotted):
        owner, _, name = dotted.rpartition(".")
        owner = look_up(world, owner)
        if isinstance(owner, types.ModuleType):
            world.undo.callback(setattr, owner, name, original)
        setattr(owner, name, spy_on(world, original))


@action
def shadow_method(world, dotted):
    """Give each instance an attribute of that name."""
    if method := look_up(world, dotted):
        owner, name = dotted.split(".")
        for instance in gc.get_objects(0):
            if look_up(world, owner) in type(instance).__mro__:
                setattr(instance, name, spy_on(world, functools.partial(method, instance)))


@action
def replace_code(world, dotted):
    set_code(world, look_up(world, dotted))


@action
def replace_defaults(world, dotted):
    set_defaults(look_up(world, dotted))


@action
def replace_local_code(world, name):
    set_code(world, callers_variable(world, name))


@action
def replace_local_defaults(world, name):
    set_defaults(callers_variable(world, name))


@action
def remove_builtins(world, kept):
    """Optimized code may not look up a builtin that its source does not mention."""
    namespace = world.namespace["__builtins__"]
    for name in namespace.keys() - set(kept.split()):
        if not name.startswith("__"):
            del namespace[name]


@action
def attach_tracer(world, _):
    """Before 3.13, the variables that a tracer has read are then written back to the frame."""

    def tracer(frame, event, argument):
        if frame.f_code.co_name != "<module>" and frames.is_in_program(frame):
            dict(frame.f_locals)
        return tracer if frames.is_in_program(frame) else None

    world.holds_snapshots = sys.version_info < (3, 13)
    for frame in filter(frames.is_in_program, frames.callers(sys._getframe())):
        frame.f_trace = tracer
    world.undo.callback(sys.settrace, sys.gettrace())
    sys.settrace(tracer)


@action
def attach_profiler(world, _):
    world.holds_snapshots = sys.version_info < (3, 13)
    world.undo.callback(sys.setprofile, sys.getprofile())
    sys.setprofile(lambda frame, event, argument: frame.f_lineno)


def possible_patches(source, rewrite_signatures):
    """Lists of (action, name), one for each kind of target."""
    mentioned = sorted(set(re.findall(r"\w+", source)) & vars(builtins).keys())
    called = [word for word in mentioned if word.islower() and f"{word}(" in source]
    # A spy cannot stand in for a type in a pattern, or for what looks at its caller.
    called = [word for word in called if word not in ("int", "locals", "globals", "super")]
    if rewrite_signatures:  # real parameters leave no call of these at an entry
        called = [word for word in called if word not in ("len", "list")]
    functions = re.findall(r"^def (\w+)", source, re.MULTILINE)
    imported = re.findall(r"^from \w+ import (\w+)", source, re.MULTILINE)
    methods = [f"Shelf.{name}" for name in sorted(set(re.findall(r"def (each|first|weigh|walk)\(\s*self", source)))]
    replaceable = [] if rewrite_signatures else functions + methods
    kinds = [
        [(action, name) for action in ("patch_builtin", "patch_global") for name in called]
        + [("remove_builtins", " ".join(mentioned))],
        [("patch_global", name) for name in functions + imported]
        + [("patch_attribute", name) for name in LIBRARY_CALL.findall(source)],
        [(action, name) for action in ("replace_code", "replace_defaults") for name in replaceable],
        [(action, name) for action in ("patch_attribute", "shadow_method") for name in methods],
    ]
    return [kind for kind in kinds if kind]


def random_disturbances(source, undisturbed, random):
    """Some for a program, given the world of its plain run."""
    if not (events := undisturbed.events):
        return
    for _ in range(INJECTED_ERRORS):
        yield Disturbance(random.randint(1, events), "raise_error", random.choice(ERRORS))
    kinds = possible_patches(source, undisturbed.rewrite_signatures)
    for kind in random.sample(kinds, min(PATCHES, len(kinds))):
        # A loop may miss a new `__code__` unless it makes an unseen call, so those calls are the best moments.
        at_unseen_call = undisturbed.views and random.random() < 0.5
        event = random.choice(undisturbed.views).event if at_unseen_call else random.randint(1, (events + 1) // 2)
        yield Disturbance(event, *random.choice(kind))
    found = [
        (view.event, name)
        for view in undisturbed.views
        for caller in view.stack[:1]
        for name, variable in caller.variables.items()
        if variable.is_local_function
    ]
    if found and not undisturbed.rewrite_signatures:
        event, name = random.choice(found)
        yield Disturbance(event, random.choice(("replace_local_code", "replace_local_defaults")), name)
    if random.random() < 0.25:
        yield Disturbance(random.randint(1, (events + 3) // 4), random.choice(("attach_tracer", "attach_profiler")), "")
