"""How large an input may be, and how a file becomes text.

Every limit lies well above real use. Past one, a reader refuses at once and names the limit.
"""

import re
from itertools import islice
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

CODE_PAGES = {
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1252": "Western European",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "simplified Chinese",
    "big5hkscs": "traditional Chinese",
}
"""What Windows saves text in, where that is not Unicode."""
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_NOT_WESTERN = re.compile(
    rb"""[\x80-\xff] (?:
        (?<=[\x81\x8d\x8f\x90\x9d])  # not in Windows-1252
        | (?<=[\xc0-\xff]) [\xa1-\xff]{2} | [\xa1-\xff]{3}  # other alphabets, Chinese and Korean
        | (?<=[\x82-\x9f]) [\x81-\x90\x98-\x9f\xa2-\xbe\xc0-\xff]{2}  # Japanese
        | (?<=[\xec\xf0\xf9\xfd\xfe]) [a-z]  # Czech and Turkish letters
        | (?<=[a-z][\x9f\xb3\xb9\xbf]) [a-z] | (?<=[\xa3\xaf]) [a-z\xf3]  # Polish ones
    )""",
    re.VERBOSE,
)
"""What is rare in Western European text, such as three accents in a row or a ³ within a word. Only then are
the other code pages on offer: among them all, chardet takes a short file with "España" in it for Polish."""
_WORD_END = re.compile(rb"[\x80-\xff][\x40-\xff]*")


def check_size(what: str, size: int, limit: int, unit: str) -> None:
    """Refuse ``what`` if it has more than ``limit`` of ``unit``."""
    if size > limit:
        raise FormatError(f"{what} is too large: the limit is {limit:,} {unit}.")


def encoding_of(data: bytes, what: str = "The file") -> str:
    """The likeliest of the Unicode encodings and the `CODE_PAGES`."""
    pages = ["cp1252"]
    if b"\0" not in data and _NOT_WESTERN.search(data):
        # Only the words count, or a table's numbers would drown its headings.
        words = dict.fromkeys(found[0] for found in islice(_WORD_END.finditer(data), 100_000))
        data, pages = b" ".join([*words, b""]), list(CODE_PAGES)
    encoding = chardet.detect(
        data, max_bytes=len(data) + 1, compat_names=False, include_encodings=(*_UNICODE, *pages)
    )["encoding"]
    if encoding is None:
        raise FormatError(f"{what} is not text in Unicode or a Windows code page. Save it as UTF-8.")
    return encoding


def decode(data: bytes, what: str = "The file") -> str:
    """The text of a file, without its byte-order mark."""
    return data.decode(encoding_of(data, what), "replace")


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
