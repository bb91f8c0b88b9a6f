"""`phonedist job FOLDER N`: what a step submits through $cmd."""

import argparse
from pathlib import Path

from phonedist.runtime.jobs import serve


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="phonedist job", description="Run one job of a step.")
    parser.add_argument("folder", type=Path, help="where the step left its orders")
    parser.add_argument("job", type=int, help="which order, from 1")
    options = parser.parse_args(arguments)
    serve(options.folder, options.job)
