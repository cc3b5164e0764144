"""Files as platforms, collectors and spreadsheets write them.

`_parts` finds the files, `_file` recognises each and hands its lines to a parser, `exports` knows the platforms, and
`hubbub.posts` finds and types the columns.
"""

from hubbub.posts import USUAL_NAMES, FileLog, Remark, find_column, parse_times
from hubbub.readers._options import Options
from hubbub.readers._seen import HashSet
from hubbub.readers._source import Source, read
from hubbub.readers._stream import Arrivals, PostStream
from hubbub.readers._table import read_table, table_columns

__all__ = [
    "USUAL_NAMES",
    "Arrivals",
    "FileLog",
    "HashSet",
    "Options",
    "PostStream",
    "Remark",
    "Source",
    "find_column",
    "parse_times",
    "read",
    "read_table",
    "table_columns",
]
