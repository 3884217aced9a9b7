"""Sort widgets with pyperformance's comprehension benchmark.
Needs: pyperformance==1.14.0
"""

import importlib.util
import sys
from pathlib import Path

PACKAGE = Path(importlib.util.find_spec("pyperformance").origin).parent
sys.path.insert(0, str(PACKAGE / "data-files" / "benchmarks" / "bm_comprehensions"))

import run_benchmark  # noqa: E402


def work():
    widgets = run_benchmark.make_some_widgets()
    for _ in range(4_000):
        tray = run_benchmark.WidgetTray(1, widgets)
    return [widget.widget_id for widget in tray.sorted_widgets]


if __name__ == "__main__":
    print(work())
