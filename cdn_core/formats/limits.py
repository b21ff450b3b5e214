"""How large an input may be, and how a file becomes text.

Every limit lies well above real use. Past one, a reader refuses at once and names the limit.
"""

import re
from pathlib import Path

import chardet

from cdn_core.errors import FormatError

MAX_TEXT = 8_000_000
"""Characters in a model file or an unpacked link."""
MAX_GRAPH_TEXT = 2_000_000
"""Characters in a graph text."""
MAX_NETWORK = 32_000_000
"""Bytes in a network file such as BIF, packed or unpacked. The largest of bnlearn's has 5.5 million."""
MAX_NODES = 20_000
"""Variables and factors in a graph."""
MAX_EDGES = 100_000
"""Edges in a graph, counting every pair that a group stands for."""
MAX_SCOPE = 30
"""Variables in one table."""
MAX_NAME = 1_000
"""Characters in one name."""
MAX_NESTING = 32
"""Braces within braces, or lists within lists."""
MAX_VIEW = 200_000
"""Characters in the page's own settings, as JSON."""
MAX_TABLE = 64_000_000
"""Bytes in a data file, packed or unpacked."""
MAX_CELLS = 10_000_000
"""Cells in a data table (its header, empty cells and empty lines too), or in all the tables of a model."""
MAX_COLUMNS = 16_384
"""Columns in a table: as many as a spreadsheet has."""

# With more candidates than these, a short Western European file is taken for another code page.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def check_size(what: str, size: int, limit: int, unit: str) -> None:
    """Refuse ``what`` if it has more than ``limit`` of ``unit``."""
    if size > limit:
        raise FormatError(f"{what} is too large: the limit is {limit:,} {unit}.")


def decode(data: bytes, what: str = "The file") -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, without its byte-order mark."""
    encoding = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise FormatError(f"{what} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return data.decode(encoding, "replace")


def unfenced(text: str) -> str:
    """A text without the Markdown code fence that it was copied with, if any. Line numbers stay."""
    opening = re.match(r"(\s*+)```[^\r\n]*+", text)
    return opening[1] + text[opening.end() :].rstrip().removesuffix("```") if opening else text


def read_bytes(path: str | Path, limit: int) -> bytes:
    """The bytes of a file, of which no more than the limit are ever read."""
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    check_size(Path(path).name, len(data), limit, "bytes")
    return data


def read_text(path: str | Path) -> str:
    """The text of a graph or model file."""
    return decode(read_bytes(path, MAX_TEXT), Path(path).name)
