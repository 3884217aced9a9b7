"""Runs work in forked processes, so that a crash or a hang costs one item and not the campaign."""

import multiprocessing
import signal
from multiprocessing.connection import wait
from typing import NamedTuple


class Death(NamedTuple):
    kind: str


def serve(function, items, seconds, pipe):
    for item in items:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)  # CPU time: a busy machine is not a hang
        pipe.send(function(item))


def isolated_map(function, items, seconds, jobs=1):
    """Yield `(item, function(item))` in any order, or `(item, Death)` where the process did not survive."""
    context = multiprocessing.get_context("fork")
    running = {}

    def start(share):
        if share:
            reader, writer = context.Pipe(duplex=False)
            process = context.Process(target=serve, args=(function, share, seconds, writer), daemon=True)
            process.start()
            writer.close()
            running[reader] = process, share

    for job in range(jobs):
        start(items[job::jobs])
    try:
        while running:
            for reader in wait(list(running)):
                process, share = running.pop(reader)
                try:
                    outcome = reader.recv()
                except EOFError:
                    process.join()
                    hung = process.exitcode == -signal.SIGVTALRM
                    outcome = Death("hang" if hung else f"crash with status {process.exitcode}")
                    start(share[1:])
                else:
                    if share[1:]:
                        running[reader] = process, share[1:]
                    else:
                        process.join()
                yield share[0], outcome
    finally:  # the caller may stop early
        for process, _ in running.values():
            process.kill()
            process.join()
