"""The errors that users see, and the phrases that they share."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

# Exit codes.
FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


class InputError(ValueError):
    """The config, formula or data cannot be used. The message is one line and names the cause."""


class ConvergenceError(RuntimeError):
    """A fit failed its verdict. `draws` holds what was sampled, as an ArviZ DataTree."""

    def __init__(self, message: str, draws: Any = None) -> None:
        super().__init__(message)
        self.draws = draws


class Caution(UserWarning):
    """The fit is computed correctly, but there is a reason not to rely on it as it stands."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Say where an InputError raised in this block comes from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def unknown(kind: str, name: object, valid: Iterable[object]) -> str:
    """Say that `name` is not one of `valid`, and offer the nearest that is."""
    choices = {str(choice).casefold(): str(choice) for choice in valid}
    if nearest := get_close_matches(str(name).casefold(), choices, n=1, cutoff=0.55):
        return f"unknown {kind} {name!r}; did you mean {choices[nearest[0]]!r}?"
    if not choices:
        return f"unknown {kind} {name!r}"
    return f"unknown {kind} {name!r}; the choices are {listed(map(repr, choices.values()), 20)}"


def listed(items: Iterable[object], most: int = 5) -> str:
    """'a, b and c', cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def rows_listed(rows: Iterable[object]) -> str:
    numbers = list(rows)
    return f"{'row' if len(numbers) == 1 else 'rows'} {listed(numbers)}"


@contextmanager
def stop_on_input_error() -> Iterator[None]:
    """End the program with the error's one line, and no traceback."""
    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(BAD_INPUT) from None
