"""Faults that the user can mend. They are shown as a message, never as a traceback."""

from collections.abc import Iterable


class UserError(Exception):
    """Bad input or settings. The message gives the place, the cause and the remedy."""


class JobError(UserError):
    """A job died for a reason outside its input, so the work of the others is worth keeping."""


def listing(names: Iterable[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(str(name) for name in names[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
