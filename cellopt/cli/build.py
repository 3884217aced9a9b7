"""Fill the cache ahead of time, for images and read-only deployments.

Give it the options and the -O level that the program will run with: the cache is kept apart for each.
"""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

from cellopt.cli import Mistake, sources
from cellopt.cli.batch import compile_file, for_each_file
from cellopt.cli.output import err, out
from cellopt.hook import project, runner
from cellopt.hook.miss import fill_cache
from cellopt.hook.settings import Settings
from cellopt.options import Options
from cellopt.wording import counted, describe_rewrites


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser, default="what the settings choose")


def main(arguments: argparse.Namespace) -> int:
    settings = arguments.settings
    runner.mention_other_environment()
    if settings.project:
        project.fill_cache(settings.project)
    files = sources.named_sources(arguments.paths, settings) if arguments.paths else sources.chosen_sources(settings)
    # Installed packages ship templates and test data that are not Python, and that is not the user's mistake.
    work = partial(_build, options=settings.options, must_compile=bool(arguments.paths))
    outcomes = for_each_file(work, files, "Building")
    built = [counts for counts in outcomes.values() if counts is not None]
    out.print(f"Cached {counted(len(built), 'file')}: {describe_rewrites(built)}.")
    if skipped := len(outcomes) - len(built):
        out.print(f"Skipped {counted(skipped, 'file')} that cannot be compiled.")
    _mention_unused([file for file, counts in outcomes.items() if counts is not None], settings)
    return int(len(outcomes) < len(files))


def _mention_unused(built: list[Path], settings: Settings) -> None:
    for reason, count in Counter(sources.why_left_out(file, settings) for file in built).items():
        if reason:
            err.print(f"A run with these settings would not use {counted(count, 'file')} of these: {reason}.")


def _build(path: Path, options: Options, must_compile: bool) -> dict[str, int] | None:
    try:
        counts = fill_cache(str(path), options)
    except OSError as error:
        raise Mistake(f"{sources.shown(path)}: cannot be cached: {error.strerror}") from None
    if counts is None and must_compile:
        compile_file(path)  # says what is wrong
        raise Mistake(f"{sources.shown(path)}: cannot be cached: the optimizer failed")
    return counts
