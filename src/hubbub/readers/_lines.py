"""From a file's bytes to blocks of whole UTF-8 lines."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.posts import FileLog, NoPostsError, Rows

if TYPE_CHECKING:
    from hubbub.readers.exports import Export

MAX_LINE = 64 * 2**20
HEAD = 2**20
BLOCK = 16 * 2**20
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_ENCODING_REMEDY = "Save it as UTF-8, or name its encoding with --encoding."


class Block(NamedTuple):
    """Whole lines. The final block is what follows the last line end, and may be empty."""

    content: bytes
    first_line: int
    n_lines: int  #: how many line ends it has
    final: bool = False


@dataclass
class Parser:
    """Turns the lines of one file, given block by block, into rows. This one takes each line for a post."""

    log: FileLog
    export: "Export | None" = None  #: the platform's reader, if the rows come from one
    separator: str | None = None  #: for a sheet, whose cells are untyped and may hold notes and totals

    def parse_all(self, chunks: Iterator[bytes]) -> Iterator[Rows]:
        """The rows of a whole file."""
        return map(self.parse, whole_lines(chunks, BLOCK))

    def parse(self, block: Block) -> Rows:
        """The rows in some whole lines."""
        texts = pl.Series("text", split_lines(block, self.log), pl.String).str.strip_chars()
        return Rows.counted(texts.to_frame(), block.first_line).without(texts == "")


def as_utf8(chunks: Iterator[bytes], encoding: str | None, log: FileLog) -> Iterator[bytes]:
    """Text in UTF-8, without a byte-order mark, whose lines end in a line feed."""
    first = next(chunks, b"")
    name = codecs.lookup(encoding or _encoding_of(first[:HEAD])).name
    if name != "utf-8":
        log.assume(f"The text is read as {name}." if encoding else f"The text is read as {name} (see --encoding).")
        chunks = (text.encode(errors="replace") for text in codecs.iterdecode(chain([first], chunks), name, "replace"))
        first = next(chunks, b"")
    head = first[:8192]
    if head.startswith(b"%PDF") or len(head) - len(head.translate(None, _CONTROLS)) > max(2, len(head) // 20):
        raise NoPostsError("This is a binary file of no known kind. Give an export, a table or a text file.")
    chunks = chain([first.removeprefix(codecs.BOM_UTF8)], chunks)
    if b"\r" in head and b"\n" not in first:
        chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
    return _with_head(chunks)


def _encoding_of(head: bytes) -> str:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes  # which now and then misjudges valid UTF-8, so it is asked second

        if match := from_bytes(head, cp_isolation=["utf_16", "cp1252", "cp1251"], preemptive_behaviour=False).best():
            return match.encoding
    return "utf-8"


def _with_head(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, whose first chunk has enough lines to tell the format by, unless they are very long."""
    head, n_lines = [], 0
    for chunk in chunks:
        head.append(chunk)
        if (n_lines := n_lines + count(chunk, b"\n")) > 3 or sum(map(len, head)) >= MAX_LINE:
            break
    return chain([b"".join(head)], chunks)


def first_lines(content: bytes, n_lines: int) -> list[bytes]:
    """The first lines, with their ends."""
    return list(islice(io.BytesIO(content), n_lines))


def whole_lines(chunks: Iterator[bytes], size: int = 0) -> Iterator[Block]:
    """Blocks of at least `size` bytes, and a final one of whatever follows the last line end."""
    pieces: list[bytes | memoryview] = []
    rest: list[bytes] = []
    line, n_lines, unended = 1, 0, 0
    for chunk in chunks:
        cut = chunk.rfind(b"\n") + 1
        check_line(unended + (chunk.find(b"\n") if cut else len(chunk)), line + n_lines)
        if cut:
            pieces += [*rest, memoryview(chunk)[:cut]]
            n_lines, unended, rest = n_lines + count(chunk, b"\n"), 0, []
        rest.append(chunk[cut:])
        unended += len(chunk) - cut
        # Very short lines would make more rows than the size suggests.
        if n_lines and (sum(map(len, pieces)) >= size or n_lines > 500_000):
            yield Block(b"".join(pieces), line, n_lines)
            line, n_lines, pieces = line + n_lines, 0, []
    if pieces:
        yield Block(b"".join(pieces), line, n_lines)
    yield Block(b"".join(rest), line + n_lines, 0, final=True)


def check_line(length: int, line: int) -> None:
    """Refuse a line that is longer than any post or page of posts."""
    if length > MAX_LINE:
        raise HubbubError(f"Line {line} is longer than {MAX_LINE // 2**20} MB. Check that the file holds posts.")


def count(block: bytes | memoryview, byte: bytes) -> int:
    """`block.count(byte)`, several times as fast."""
    codes = np.frombuffer(block, np.uint8)
    return sum(int(np.count_nonzero(codes[i : i + 2**18] == byte[0])) for i in range(0, len(codes), 2**18))


def split_lines(block: Block, log: FileLog) -> list[str]:
    """A block's lines, cut at line feeds only. A few damaged bytes are replaced and reported; many are refused."""
    try:
        return block.content.decode().removesuffix("\n").split("\n") if block.content else []
    except UnicodeDecodeError:
        text = block.content.decode(errors="replace")
    lines = text.removesuffix("\n").split("\n")
    damaged = [number for number, line in enumerate(lines, block.first_line) if "\ufffd" in line]
    if text.count("\ufffd") > max(4, len(block.content) // 2000):
        raise HubbubError(f"Line {damaged[0]} is not UTF-8 text. {_ENCODING_REMEDY}")
    log.doubt("some bytes are not UTF-8, and are replaced (see --encoding)", damaged)
    return lines
