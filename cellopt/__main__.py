import os
import sys
from importlib.machinery import SourceFileLoader

from cellopt.options import Options
from cellopt.pipeline import optimize
from cellopt.runtime.link import link


def build(source, path):
    result = optimize(source.decode(), compile(source, path, "exec", dont_inherit=True), options)
    assert not result.failures, result.failures
    return link(result.code, result.links)


def get_code(self, name):
    return plain(self, name) if self.path.startswith(os.path.dirname(os.__file__)) or "/cellopt/" in self.path or "/bytecode/" in self.path else build(self.get_data(self.path), self.path)


args = sys.argv[2:]
disable, signatures = set(), False
while args[0].startswith("--"):
    if args.pop(0) == "--disable":
        disable.add(args.pop(0))
    else:
        signatures = True
options = Options(frozenset(disable), signatures)
plain, SourceFileLoader.get_code = SourceFileLoader.get_code, get_code
sys.argv = args
sys.path[0] = os.path.dirname(os.path.abspath(args[0]))
keep = sys.modules["__main__"]
main = sys.modules["__main__"] = type(sys)("__main__")
main.__file__ = os.path.abspath(args[0])
exec(build(open(args[0], "rb").read(), main.__file__), vars(main))
