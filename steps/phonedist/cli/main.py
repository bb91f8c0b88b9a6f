"""The `phonedist` command: picks a subcommand, and turns faults into one-line messages."""

import argparse
import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

from phonedist.cli.console import start_logging
from phonedist.runtime.errors import UserError

COMMANDS = {
    "grade": "score recordings, and say which sounds to practise",
    "init": "lay out the recipe in a folder, to train your own models",
    "step": "run one step of the recipe (the scripts in steps/ call this)",
    "job": "run one job of a step (steps submit this through $cmd)",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="phonedist",
        description="Assess non-native English pronunciation from phone distances.",
        epilog="commands:\n" + "\n".join(f"  {name:6} {summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="see phonedist COMMAND --help")
    options = parser.parse_args()
    name = os.environ.pop("PHONEDIST_CALLER", "phonedist")
    start_logging(name)
    if isinstance(sys.stdout, io.TextIOWrapper):  # names must print in any locale
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def fail(message: object, status: int = 1) -> NoReturn:
        print(f"{name}: error: {message}", file=sys.stderr)
        sys.exit(status)

    try:
        import_module(f"phonedist.cli.{options.command}").run(options.arguments)
    except UserError as error:
        fail(error)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        fail(f"{place}{error.strerror or error}. Check the path, its permissions and the free space.")
    except MemoryError:
        fail("out of memory. Ask for more with --mem in cmd.sh, or raise --nj.")
    except KeyboardInterrupt:
        fail("interrupted. Run the same command again to resume.", 130)
    finally:
        gc.freeze()  # or Python would spend a tenth of a second on the libraries' objects as it exits
