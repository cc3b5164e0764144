"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hubbub.cli.terminal import tell
from hubbub.errors import HubbubError

if TYPE_CHECKING:
    from hubbub.readers import Source

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write here, instead of printing a summary.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
Ignore = Annotated[list[str] | None, typer.Option(help="Leave this column out. May be repeated.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]
Timezone = Annotated[
    str | None,
    typer.Option("--timezone", help="The zone of times that have none, such as Europe/Berlin. [default: UTC]"),
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="Whether 3/4/2016 is in April or in March.", show_default=False),
]
Sheet = Annotated[str | None, typer.Option("--sheet", help="The sheet of a workbook.")]
Encoding = Annotated[str | None, typer.Option("--encoding", help="The encoding of a text file, such as cp932.")]
_Files = Annotated[list[Path], typer.Argument(help="Files, folders or archives of posts; - is standard input.")]


def reading_options(
    text_column: Annotated[str | None, typer.Option(help="The column of texts.")] = None,
    time_column: Annotated[str | None, typer.Option(help="The column of times.")] = None,
    author_column: Annotated[str | None, typer.Option(help="The column of authors.")] = None,
    id_column: Annotated[str | None, typer.Option(help="The column of ids.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=NAME", help="The column of another field: followers=Fans.")
    ] = None,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    include_private: Annotated[
        bool, typer.Option("--include-private", help="Read the private messages in an account's archive too.")
    ] = False,
    plain_text: Annotated[bool, typer.Option("--plain-text", help="Take each line for a post.")] = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> dict[str, Any]:
    """The keyword arguments of `Source` and `PostStream`."""
    options = dict(locals())
    pairs = [pair.partition("=") for pair in options.pop("column") or ()]
    if not all(name for _, _, name in pairs):
        raise HubbubError("--column needs a field and a column's name. Write it like --column followers=Fans.")
    return {**options, "columns": {field: name for field, _, name in pairs}}


def _source(files: _Files, **options: Any) -> "Source":
    from hubbub.readers import Source

    return Source(files, tell=tell, **reading_options(**options))


def reads_posts(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the input files and reading options. It receives them as its first parameter, a `Source`.

    Once the source is read, it tells the user what it took each file for.
    """
    return _with_options(command, _source, inspect.signature(_source).parameters["files"])


def takes_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options alone. It receives them as its first parameter, a dictionary."""
    return _with_options(command, reading_options)


def _with_options(
    command: Callable[..., None], make_first: Callable[..., Any], *more: inspect.Parameter
) -> Callable[..., None]:
    shared = [*more, *inspect.signature(reading_options).parameters.values()]
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        command(make_first(**{parameter.name: values.pop(parameter.name) for parameter in shared}), **values)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
