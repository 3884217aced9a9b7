"""Runs tests and logs each outcome as a line of JSON, so that a crash loses none. The last line holds the rewrites.

python record.py LOG (unittest | pytest) ARGUMENT ...
"""

import json
import signal
import sys
import unittest


class Log:
    def __init__(self, path):
        self.file = open(path, "w", buffering=1)
        self.encode = json.JSONEncoder().encode  # some tests patch or reload `json`

    def write(self, **record):
        self.file.write(self.encode(record) + "\n")


class UnittestResult(unittest.TestResult):
    def __init__(self, log):
        super().__init__()
        self.log = log

    def note(self, test, outcome, error=None):
        if isinstance(test, unittest.case._SubTest):  # its parameters may hold addresses
            test = test.test_case
        self.log.write(test=test.id(), outcome=outcome, detail=self._exc_info_to_string(error, test) if error else "")

    def stopTest(self, test):
        """One of these that fails leaves its tool on, which would fail all that come after it."""
        for tool in range(6) if test.id().startswith("test.test_monitoring.") else ():
            if sys.monitoring.get_tool(tool):
                sys.monitoring.set_events(tool, 0)
                sys.monitoring.free_tool_id(tool)

    def addSuccess(self, test):
        self.note(test, "passed")

    def addFailure(self, test, error):
        self.note(test, "failed", error)

    def addError(self, test, error):
        self.note(test, "error", error)

    def addSkip(self, test, reason):
        self.note(test, "skipped")

    def addExpectedFailure(self, test, error):
        self.note(test, "xfailed")

    def addUnexpectedSuccess(self, test):
        self.note(test, "xpassed")

    def addSubTest(self, test, subtest, error):
        if error:
            self.note(test, "failed", error)


class PytestPlugin:
    def __init__(self, log):
        self.log = log

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            self.log.write(test=report.nodeid, outcome=report.outcome, detail=report.longreprtext)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.log.write(test=report.nodeid, outcome=report.outcome, detail=report.longreprtext)


def run_unittest(log, names):
    from test import support

    # As `python -m test` without `-u`: no network, no screen, no huge files.
    support.use_resources, support.verbose = [], 0

    # A shell's background jobs ignore SIGINT, and some tests wait for it for ever.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    unittest.TestLoader().loadTestsFromNames(names).run(UnittestResult(log))


def run_pytest(log, arguments):
    import pytest

    pytest.main(arguments, plugins=[PytestPlugin(log)])


def main(path, framework, *arguments):
    log = Log(path)
    loader = sys.modules.get("cellopt.hook.loader")  # absent from the plain run
    {"unittest": run_unittest, "pytest": run_pytest}[framework](log, list(arguments))
    log.write(rewrites=loader.rewritten if loader else {})


if __name__ == "__main__":
    main(*sys.argv[1:])
