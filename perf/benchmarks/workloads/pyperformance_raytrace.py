"""Render three spheres over a chequered floor with pyperformance's ray tracer.
Needs: pyperformance==1.14.0
"""

import importlib.util
import sys
import zlib
from pathlib import Path

PACKAGE = Path(importlib.util.find_spec("pyperformance").origin).parent
sys.path.insert(0, str(PACKAGE / "data-files" / "benchmarks" / "bm_raytrace"))

import run_benchmark  # noqa: E402


def work():
    point = run_benchmark.Point
    scene = run_benchmark.Scene()
    scene.addLight(point(20, 40, 15))
    scene.lookAt(point(0, 2, 0))
    for index, colour in enumerate([(1, 0, 0), (0, 1, 0), (0, 0, 1)]):
        sphere = run_benchmark.Sphere(point(3 * index - 3, 2, -8), 1.4)
        scene.addObject(sphere, run_benchmark.SimpleSurface(baseColour=colour))
    floor = run_benchmark.Halfspace(point(0, 0, 0), run_benchmark.Vector.UP)
    scene.addObject(floor, run_benchmark.CheckerboardSurface())
    canvas = run_benchmark.Canvas(56, 56)
    scene.render(canvas)
    return zlib.crc32(canvas.bytes)


if __name__ == "__main__":
    print(work())
