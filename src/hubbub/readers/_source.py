"""Files, folders and standard input, read as one post table."""

import os
import sys
import warnings
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path, PurePath
from typing import Any

import polars as pl

from hubbub.errors import HubbubError
from hubbub.posts import SCHEMA, FileLog, NoPostsError, Rows, fill_ids, free_name, list_columns
from hubbub.readers._file import FileReader, naming
from hubbub.readers._lines import whole_lines
from hubbub.readers._options import Options
from hubbub.readers._parts import CHUNK, Part, file_part, folder_files, spool, unpack
from hubbub.readers._seen import Seen
from hubbub.readers.exports import Context, Withdrawn, jetstream, x_archive
from hubbub.storage import PathLike

Paths = PathLike | Iterable[PathLike]
Tell = Callable[[str], None]
_REPEAT = "already read"


class Source:
    """Files to read as posts, and what reading them found.

    `paths` are files, folders, archives, or `-` for standard input. `options` are the fields of `Options`. Once all is
    read, `log` holds a record for each file, and `tell` is called with each of its sentences.
    """

    def __init__(self, paths: Paths, *, tell: Tell | None = None, **options: Any) -> None:
        self.paths = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
        self.options = Options(**options)
        self.tell = tell
        self.log: list[FileLog] = []
        self._spooled: dict[Path, Path] = {}
        self._temporary = ExitStack()
        weakref.finalize(self, self._temporary.close)
        if not self.paths:
            raise HubbubError("No file was given. Name a file or a folder of posts.")
        for path in self.paths:
            if str(path) != "-" and not path.exists():
                raise HubbubError(f"There is no file or folder {path}. Check the name.")

    @property
    def timezone(self) -> str | None:
        """The zone of times that have none, if the user named one."""
        return self.options.timezone

    def settings(self) -> dict[str, Any]:
        """The reading options, as plain values."""
        return asdict(self.options)

    def files(self) -> list[Path]:
        """The files on disk whose content decides the posts. For standard input or a pipe, a temporary copy."""
        files = [part.path for path in self.paths for part in self._on_disk(path, []) if part.path]
        beside = [path.with_name(name) for path in files if path.suffix == ".js" for name in x_archive.COMPANIONS]
        return list(dict.fromkeys([*files, *filter(Path.is_file, beside)]))

    def batches(self) -> Iterator[pl.DataFrame]:
        """Post tables of bounded size, in the input's order, each post once.

        Their further columns may differ; `pl.concat(..., how="diagonal_relaxed")` joins them.
        """
        return self._batches(whole=False)

    def read(self) -> pl.DataFrame:
        """The whole post table."""
        return pl.concat(list(self._batches(whole=True)) or [pl.DataFrame(schema=SCHEMA)], how="diagonal_relaxed")

    def parts(self, stack: ExitStack, passed: list[str]) -> list[Part]:
        """The files to read, unpacked. The names of files in folders and archives that are not read go to `passed`."""
        found = {(part.path or Path()).resolve(): part for path in self.paths for part in self._on_disk(path, passed)}
        parts = [inner for part in found.values() for inner in unpack(part, stack, passed)]
        if not parts:
            holding = f", only {list_columns(PurePath(name).name for name in passed)}" if passed else ""
            raise HubbubError(f"{self.paths[0]} holds no file of posts{holding}. Name the files to read.")
        return parts

    def _on_disk(self, path: Path, passed: list[str]) -> list[Part]:
        if str(path) != "-" and path.is_dir():
            files, others = folder_files(path)
            passed += [str(path / name) for name in others]
            return [replace(file_part(file, str(file)), optional=len(files) > 1) for file in files]
        if str(path) != "-" and path.is_file():
            return [file_part(path, str(path))]
        if path not in self._spooled:
            with ExitStack() as stack:
                pipe = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
                self._spooled[path] = spool(iter(partial(pipe.read, CHUNK), b""), self._temporary)
        return [file_part(self._spooled[path], "stdin" if str(path) == "-" else str(path))]

    def _batches(self, whole: bool) -> Iterator[pl.DataFrame]:
        self.log = []
        seen, types, refusals = Seen(keeps_batches=whole), dict(SCHEMA), []
        passed: list[str] = []
        with ExitStack() as stack:
            parts = self.parts(stack, passed)
            names = Counter(PurePath(part.name).name for part in parts)
            withdrawn = cache(lambda: _find_withdrawn(parts))
            for part in parts:
                self.log.append(log := FileLog(part.name))
                label = name if names[name := PurePath(part.name).name] == 1 else part.name
                try:
                    with naming(part.name):
                        for posts in self._posts(part, log, withdrawn, whole):
                            if len(posts.frame) or not log.read:
                                yield _fit_types(_once(posts, label, seen, log, len(parts) > 1), types)
                except NoPostsError as error:
                    if not part.optional or log.read:
                        raise
                    refusals.append(error)
                    log.format = "passed over"
                    log.assume(str(error).removeprefix(f"{part.name}: "))
                seen.next_file()
        if len(refusals) == len(parts):
            raise refusals[0]
        if passed:
            self.log[-1].assume(f"Passed over for their names: {list_columns(PurePath(name).name for name in passed)}.")
        for log in self.log:
            report(log, self.tell)

    def _posts(self, part: Part, log: FileLog, withdrawn: Callable[[], Withdrawn], whole: bool) -> Iterator[Rows]:
        def beside(name: str) -> bytes | None:
            other = part.beside(name)
            return b"".join(other.chunks()) if other else None

        def tables_again() -> Iterator[pl.DataFrame]:
            again = FileReader(FileLog(part.name), self.options, context)
            return (again.named(rows).frame for rows in again.rows(part))

        context = Context(log, self.options.include_private, beside, withdrawn)
        reader = FileReader(log, self.options, context, whole, tables_again)
        for rows in reader.rows(part):
            if len(rows.frame) or not log.read:
                yield reader.posts(rows)
        if log.lost and not log.read and not log.skipped:
            raise NoPostsError(f"No row can be read. {log.warnings()[0]}")


def report(log: FileLog, tell: Tell | None, noun: str = "post") -> None:
    """Tell the user what reading a file found. With no one to tell, warn of what was lost."""
    if tell:
        headline, *details = log.sentences(noun)
        for sentence in [headline, *(f"  {detail}" for detail in details)]:
            tell(sentence)
    else:
        for sentence in log.warnings():
            warnings.warn(f"{log.file}: {sentence}", stacklevel=2)


def _once(rows: Rows, label: str, seen: Seen, log: FileLog, several_files: bool) -> pl.DataFrame:
    """The posts that were not read before, each with an id of its own."""
    first_row = log.read + sum(remark.count for remark in log.skipped if remark.reason == _REPEAT) + 1
    copies = seen.in_earlier_file(rows.frame) if several_files else False
    posts = fill_ids(rows.frame, label, first_row)
    same_id, same_post = seen.add(posts[rows.key or "id"].fill_null(posts["id"]), posts)
    repeats = pl.Series((same_id if rows.key else same_post) | copies)
    # A platform's id names one post. A table's may be a row number, or a thread's id.
    if (clashes := pl.Series(same_id) & ~repeats).any():
        log.doubt("another post has the same id, so this one is named by file and row", rows.lines_of(clashes))
        written = posts["id"].set(~clashes, None)
        posts = posts.with_columns(
            id=posts["id"].set(clashes, None),
            id_input=written.fill_null(posts["id_input"].cast(pl.String)) if "id_input" in posts else written,
        )
        posts = fill_ids(posts, label, first_row)
    log.skip(_REPEAT, rows.lines_of(repeats))
    posts = posts.filter(~repeats) if repeats.any() else posts
    log.read += len(posts)
    return posts


def _fit_types(posts: pl.DataFrame, types: dict[str, pl.DataType]) -> pl.DataFrame:
    """`posts` with further columns that can be stacked on earlier ones of the same names, whose `types` it updates."""
    fitted = []
    for column in posts.get_columns()[len(SCHEMA) :]:
        name = column.name
        if column.null_count() == len(column) and column.dtype in (pl.String, pl.Null):
            column = pl.Series(name, dtype=types.get(name, pl.Null)).extend_constant(None, len(column))
        while not _stacks(known := types.get(column.name, pl.Null()), column.dtype):
            if known.is_nested() or column.dtype.is_nested():
                column = column.alias(free_name(column.name, [column.name, *posts.columns]))
            else:
                column = column.cast(pl.String)
        types[column.name] = _join(known, column.dtype)
        fitted.append(column)
    return posts[:, : len(SCHEMA)].hstack(fitted)


def _stacks(known: pl.DataType, new: pl.DataType) -> bool:
    if isinstance(known, pl.List) and isinstance(new, pl.List):
        return _stacks(known.inner, new.inner)  # type: ignore[arg-type]
    if known == new or pl.Null in (known, new) or (known.is_numeric() and new.is_numeric()):
        return True
    return new == pl.String and not known.is_nested()


def _join(known: pl.DataType, new: pl.DataType) -> pl.DataType:
    if known == new:
        return new
    return pl.concat([pl.DataFrame(schema={"": dtype}) for dtype in (known, new)], how="vertical_relaxed").dtypes[0]


def _find_withdrawn(parts: list[Part]) -> Withdrawn:
    """What the Jetstream files among `parts` delete. A deletion follows its post, so they are read for it first."""
    withdrawn = Withdrawn()
    for part in parts:
        if jetstream.opens(part.head()):
            for block in whole_lines(part.chunks()):
                jetstream.find_deletions(block.content, withdrawn)
    return withdrawn


def read(*paths: Paths, **options: Any) -> pl.DataFrame:
    """The post table of files, folders or archives, each post once. Each file is recognised by its content.

    The options are `timezone`, `day_first`, `include_private`, `text_column`, `time_column`, `author_column`,
    `id_column`, `columns`, `plain_text`, `sheet` and `encoding`; see `Options`. Damaged rows and private posts that are
    left out give a warning. `Source` keeps the full record, and reads in batches.
    """
    flat = [path for given in paths for path in ([given] if isinstance(given, str | os.PathLike) else given)]
    return Source(flat, **options).read()
