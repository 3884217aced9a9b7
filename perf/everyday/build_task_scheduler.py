"""Resolve build dependencies and schedule the tasks on a pool of workers, critical path first."""

import heapq
import os
import random
from dataclasses import dataclass

SCALE = int(os.environ.get("SCALE", "20"))


@dataclass
class Task:
    name: str
    duration: int
    deps: list[str]


class BuildGraph:
    def __init__(self, tasks: list[Task]) -> None:
        self.tasks = {task.name: task for task in tasks}
        self.dependents: dict[str, list[str]] = {name: [] for name in self.tasks}
        for task in tasks:
            for dep in task.deps:
                self.dependents[dep].append(task.name)

    def resolve(self, *targets: str) -> list[str]:
        order, visiting, done = [], set(), set()

        def visit(name: str) -> None:
            if name in done:
                return
            if name in visiting:
                raise ValueError(f"dependency cycle through {name}")
            visiting.add(name)
            for dep in self.tasks[name].deps:
                visit(dep)
            visiting.remove(name)
            done.add(name)
            order.append(name)

        for target in targets:
            visit(target)
        return order

    def ranks(self, order: list[str]) -> dict[str, int]:
        rank: dict[str, int] = {}
        for name in reversed(order):
            tail = max((rank[d] for d in self.dependents[name] if d in rank), default=0)
            rank[name] = self.tasks[name].duration + tail
        return rank

    def makespan(self, order: list[str], workers: int) -> int:
        rank = self.ranks(order)
        ready = [name for name in order if not self.tasks[name].deps]
        running, finished, now = [], set(), 0
        while ready or running:
            ready.sort(key=lambda name: (rank[name], name))
            while ready and len(running) < workers:
                task = self.tasks[ready.pop()]
                heapq.heappush(running, (now + task.duration, task.name))
            now, name = heapq.heappop(running)
            finished.add(name)
            for child in self.dependents[name]:
                if child in rank and all(dep in finished for dep in self.tasks[child].deps):
                    ready.append(child)
        return now


def random_project(rng: random.Random, size: int) -> list[Task]:
    tasks: list[Task] = []
    for i in range(size):
        deps = rng.sample(tasks[-60:], min(i, rng.randint(0, 5)))
        tasks.append(Task(f"lib{i:03}", rng.randint(1, 90), [dep.name for dep in deps]))
    return tasks


def main() -> None:
    rng = random.Random(9)
    totals = dict.fromkeys((1, 2, 4, 8, 16), 0)
    for _ in range(SCALE):
        graph = BuildGraph(random_project(rng, 400))
        for _ in range(3):
            order = graph.resolve(*rng.sample(list(graph.tasks), 20))
            for workers in totals:
                totals[workers] += graph.makespan(order, workers)
    for workers, total in totals.items():
        print(f"{workers:>2} workers: {total:>8} ({totals[1] / total:.2f}x)")


if __name__ == "__main__":
    main()
