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


def main() -> None:
    folder, file = os.path.split(sys.argv[1])
    sys.path[0] = folder
    module = importlib.import_module(file.removesuffix(".py"))
    work = module.prepare(*sys.argv[2:]) if sys.argv[2:] else module.work
    timer = timeit.Timer(work, setup="import gc; gc.enable()", timer=time.process_time)
    for request in sys.stdin:
        answer: float
        match request.split():
            case ["checksum"]:
                answer = zlib.crc32(ascii(work()).encode())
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
