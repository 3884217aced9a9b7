"""`python -m cellopt` and the `cellopt` script."""

import sys


def main() -> int:
    argv = sys.argv[1:]
    if argv[:1] == ["run"]:  # importing argparse would double the time to start
        from cellopt.hook import runner

        try:
            given, target = runner.parse(argv[1:])
            settings = runner.settings_for(given, target)
        except ValueError:
            pass  # the full command line shows help or names the mistake
        else:
            runner.mention_other_environment()
            runner.run(settings, target)
            return 0
    from cellopt.cli import stand_apart

    stand_apart()
    from cellopt.cli.main import main as full_main

    return full_main(argv)


if __name__ == "__main__":
    if status := main():  # no `SystemExit` on success, which `python -i` would print
        sys.exit(status)
