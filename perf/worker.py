"""Serves measurements of one benchmark: `worker.py FILE [ARGUMENT...]`, with one request for each line of input.

The benchmark is the module's `work`, or, given arguments, what its `prepare` returns for them.
"""

import importlib
import os
import sys
import time
import timeit
import tracemalloc
import zlib


def count_rewrites(libraries: list[str]) -> int:
    """0 also if the benchmark has imported installed packages, and the hook has passed over them all."""
    rewritten = getattr(sys.modules.get("cellopt.hook.loader"), "rewritten", {})
    if libraries and rewritten.keys().isdisjoint(libraries):
        return 0
    return sum(sum(counts.values()) for counts in rewritten.values())


def main() -> None:
    folder, file = os.path.split(sys.argv[1])
    sys.path[0] = folder
    earlier = set(sys.modules)
    module = importlib.import_module(file.removesuffix(".py"))
    work = module.prepare(*sys.argv[2:]) if sys.argv[2:] else module.work
    files = (str(getattr(sys.modules[name], "__file__", "")) for name in sys.modules.keys() - earlier)
    libraries = [path for path in files if "site-packages" in path and path.endswith(".py")]
    timer = timeit.Timer(work, setup="import gc; gc.enable()", timer=time.process_time)
    for request in sys.stdin:
        answer: float
        match request.split():
            case ["checksum"]:
                answer = zlib.crc32(ascii(work()).encode())
            case ["rewrites"]:
                answer = count_rewrites(libraries)
            case ["seconds", loops]:
                answer = timer.timeit(int(loops)) / int(loops)
            case _:
                tracemalloc.start()
                work()
                answer = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
        print(answer, flush=True)


if __name__ == "__main__":
    main()
