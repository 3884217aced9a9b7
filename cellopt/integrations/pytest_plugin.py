"""`pytest --cellopt`. pytest loads this in every project, so without that flag it only adds its options.

It also tells a hook that was switched on in another way about `--pdb` and `--trace`.
"""

from __future__ import annotations  # pytest 6 does not export the types that are named here

import os
from typing import Any

import pytest
from _pytest.monkeypatch import MonkeyPatch  # exported only from pytest 6.2

from cellopt.hook import activation, finder, is_observed, is_switched_off, places, project, waiting_debuggers
from cellopt.hook.loader import rewritten
from cellopt.hook.settings import FLAGS, Settings
from cellopt.wording import describe_rewrites

# xdist's workers inherit the hook before they import these, and they are not what is being tested.
TEST_RUNNER = ("_pytest", "pytest", "pluggy", "xdist", "execnet", "iniconfig")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cellopt")
    group.addoption("--cellopt", action="store_true", help="run the tests against optimized code")
    for flag, (_, value, description) in FLAGS.items():
        kind: dict[str, Any] = {"action": "append", "metavar": value} if value else {"action": "store_true"}
        group.addoption(f"--cellopt-{flag[2:]}", help=f"with --cellopt, {description}", **kind)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before `conftest.py` and other plugins import the project."""
    options = early_config.known_args_namespace
    if getattr(options, "usepdb", False) or getattr(options, "trace", False):
        waiting_debuggers.append("pytest")
        early_config.add_cleanup(lambda: waiting_debuggers.remove("pytest"))
    if not options.cellopt:
        return
    given = {name: value for name, _, _ in FLAGS.values() if (value := getattr(options, f"cellopt_{name}"))}
    try:
        settings = project.settings_for(given, [])
    except ValueError as error:
        raise pytest.UsageError(f"--cellopt: {error}") from None
    if settings.packages or settings.include:
        settings.exclude += TEST_RUNNER
    if activation.prepare():
        _install(settings, early_config)
    early_config.pluginmanager.register(Summary(), "cellopt-summary")


def _install(settings: Settings, config: pytest.Config) -> None:
    """Until this run of pytest ends, which may be before its process does."""
    patch = MonkeyPatch()
    config.add_cleanup(patch.undo)
    if earlier := finder.installed():
        patch.setattr(earlier, "settings", [])
    else:
        config.add_cleanup(finder.uninstall)
    for variable, value in settings.variables().items():
        patch.setenv(variable, value)
    finder.install(settings)


class Summary:
    def __init__(self) -> None:
        self.before = dict(rewritten)
        self.modules: dict[str, dict[str, int]] = {}
        self.observed = False

    def pytest_collection_finish(self) -> None:
        self.observed |= is_observed()  # coverage has stopped by the time of the summary

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.modules |= {path: counts for path, counts in rewritten.items() if counts is not self.before.get(path)}
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["cellopt"] = self.modules, self.observed

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        modules, observed = getattr(node, "workeroutput", {}).get("cellopt", ({}, False))  # it may have crashed
        self.modules |= modules
        self.observed |= observed

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        summary = describe_rewrites(self.modules.values())
        own = {path for path in self.modules if not places.library_root(path)}
        if any(counts for path, counts in self.modules.items() if path not in own):
            summary += f"; {sum(sum(self.modules[path].values()) for path in own):,} of them in this project"
        if is_switched_off():
            summary = f"CELLOPT={os.environ['CELLOPT']} switched it off; {summary}"
        elif self.observed:
            summary = f"coverage or a debugger switched rewriting off; {summary}"
        terminalreporter.write_line(f"cellopt: {summary}", yellow=self.observed or not any(self.modules.values()))
