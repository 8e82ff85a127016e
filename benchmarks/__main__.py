"""Measures each row beside its baseline: `python -m benchmarks [NAME]...`"""

import importlib
import os
import platform

import click

NAMES = (
    "library",
    "sidecar",
    "in_process",
    "instructions",
    "other_paths",
    "commands",
    "codemod_speed",
    "endurance",
)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
def main(names):
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in names or NAMES:
        importlib.import_module(f"benchmarks.{name}").main()


main()
