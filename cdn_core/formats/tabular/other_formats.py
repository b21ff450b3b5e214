"""Files that hold tables in formats that are not read. Each is refused by its name, with what to do."""

import re

from cdn_core.errors import FormatError

_AS_SHEET = "Save it as .xlsx or CSV"
_FORMATS = (
    (rb"\xd0\xcf\x11\xe0", "an old (.xls) or password-protected Excel file", _AS_SHEET),
    (rb"PK.{28}mimetype.{0,40}opendocument\.spreadsheet", "an OpenDocument spreadsheet (.ods)", _AS_SHEET),
    (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "a Stata file (.dta)", 'Use "export delimited" in Stata'),
    (rb"\$FL[23]", "an SPSS file (.sav)", "In SPSS, choose File, Export, CSV Data"),
    (rb"PAR1[\x00-\x1f]", "a Parquet file", "Export it as CSV"),
    (rb"ARROW1\0|FEA1\0", "a Feather file", "Export it as CSV"),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", "Export it as CSV"),
    (rb"RD[AX][23]\n|X\n\0\0\0", "an R data file", "Export it as CSV"),
    (rb"MATLAB \d\.\d MAT|\x89HDF", "a MATLAB or HDF5 file", "Export it as CSV"),
    (rb"SQLite format 3\0", "an SQLite database", "Export one table as CSV"),
    (rb"%PDF-", "a PDF document", "Copy its table into a spreadsheet, and save that as CSV"),
    (rb'(?:\xef\xbb\xbf)?\s*(?:(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[)', "JSON", "Export its table as CSV"),
    (
        rb"(?i:(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table))",
        "a web page or XML",
        "Open it in a spreadsheet, and save it as .xlsx or CSV",
    ),
)
_PARTS = {
    "xl/workbook.bin": "a binary Excel workbook (.xlsb)",
    "Index/Document.iwa": "a Numbers document",
    "word/document.xml": "a Word document",
}


def refuse_other_format(data: bytes, name: str) -> None:
    """Raise if the file starts as one of these formats does."""
    for start, what, remedy in _FORMATS:
        if re.match(start, data[:2000], re.DOTALL):
            raise FormatError(f"{name} is {what}, which cannot be read as a table. {remedy}.")


def refuse_other_archive(parts: list[str], name: str) -> None:
    """Raise if the parts of a zip archive are those of one of these formats."""
    for part, what in _PARTS.items():
        if part in parts:
            raise FormatError(f"{name} is {what}, which cannot be read as a table. {_AS_SHEET}.")
