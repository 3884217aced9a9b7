"""List each closure, generator expression and function entry: what is done with it, or why nothing is.

The code is never run.
"""

import argparse
from collections import Counter
from functools import partial

from rich.table import Table
from rich.text import Text

from cellopt.cli import sources
from cellopt.cli.batch import for_each_file
from cellopt.cli.output import out, print_json
from cellopt.cli.sites import Record, records_of
from cellopt.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser)
    parser.add_argument("--json", action="store_true", help="print a list of records, and no totals")
    parser.add_argument("--declined", action="store_true", help="list only what is not rewritten")


def main(arguments: argparse.Namespace) -> int:
    files = sources.named_sources(arguments.paths, arguments.settings)
    outcomes = for_each_file(partial(records_of, options=arguments.settings.options), files, "Explaining")
    records = [record for found in outcomes.values() for record in found]
    listed = [record for record in records if not (arguments.declined and record.applied)]
    if arguments.json:
        print_json([record._asdict() for record in listed])
    else:
        for record in listed:
            out.print(_line(record))
        _print_totals(records, len(outcomes))
    return int(len(outcomes) < len(files))


def _line(record: Record) -> Text:
    verdict = (record.rewrite, "green") if record.applied else (f"no {record.rewrite}", "yellow")
    subject = f"entry of {record.function}" if record.kind == "entry" else f"{record.kind} in {record.function}"
    if record.leaves_function_plain:
        subject, verdict = record.function, ("stays plain", "yellow")
    return Text.assemble((record.place, "bold"), f": {subject}: ", verdict, f": {record.reason}")


def _print_totals(records: list[Record], files: int) -> None:
    if not records:
        out.print(f"No closures, generator expressions or argument unpacking in {counted(files, 'file')}.")
        return
    counts = Counter((record.rewrite, record.applied) for record in records)
    table = Table("pass", "applied", "declined", box=None, pad_edge=False)
    table.columns[1].justify = table.columns[2].justify = "right"
    for name in sorted({record.rewrite for record in records}):
        table.add_row(name, f"{counts[name, True]:,}", f"{counts[name, False]:,}")
    places = {record.place for record in records}
    rewritten = {record.place for record in records if record.applied}
    out.print()
    out.print(table)
    out.print(f"{len(rewritten):,} of {counted(len(places), 'site')} rewritten, in {counted(files, 'file')}.")
