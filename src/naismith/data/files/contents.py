"""Get a file's bytes out of any compression, and name the formats that are not read."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Collection
from pathlib import PurePath
from typing import Any
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from naismith.config.source import Source
from naismith.data.files.raw import Request
from naismith.errors import InputError, listed

MAX_UNPACKED_GB = 4
_COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}
# By first bytes, since R compresses its files without saying so in their names.
_DECOMPRESSORS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_SIGNATURES = {
    rb"SQLite format": "an SQLite database",
    rb".{8}DUCK.\0": "a DuckDB database",
    rb"\0\x01\0\0Standard ": "an Access database",
    rb"\x89HDF": "an HDF5 file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"%PDF-": "a PDF document",
    rb'\s*(\[\s*)?\{\s*"': "a JSON document",
    rb"(?i)\s*<(!doctype html|html)": "a web page",
    rb"7z\xbc\xaf": "a 7-Zip archive",
    rb"Rar!\x1a": "a RAR archive",
    rb".{257}ustar": "a tar archive",
}
_MISNAMED = {
    rb"PK\x03\x04": ".xlsx",
    rb"\xd0\xcf\x11\xe0": ".xls",
    rb"PAR1\x15": ".parquet",
    rb"ARROW1\0": ".feather",
    rb"<stata_dta>": ".dta",
    rb"\$FL[23]@": ".sav",
    rb"HEADER RECORD\*": ".xpt",
    rb"RDX[23]\n": ".RData",
    rb"X\n\0\0": ".rds",
}


def unpacked(source: Source, typed: Collection[str]) -> tuple[bytes, str]:
    """The bytes and extension of the file, or of the one that it holds compressed.

    A file with one of the `typed` extensions is left to its reader, even if it is a zip archive.
    """
    try:
        content = source.file.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    name = PurePath(str(source.name).lower())
    suffix = name.with_suffix("").suffix if name.suffix in _COMPRESSED else name.suffix
    try:
        if decompress := _matching(_DECOMPRESSORS, content):
            return _within_limit(decompress(io.BytesIO(content))), suffix
        if content.startswith(b"PK\x03\x04") and suffix not in typed:
            archive = ZipFile(io.BytesIO(content))
            if "[Content_Types].xml" not in archive.namelist():  # as in every Office file
                member = _only_member(archive)
                return _within_limit(archive.open(member)), PurePath(member).suffix.lower()
    except (OSError, EOFError, RuntimeError, BadZipFile, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot be decompressed ({error})") from None
    return content, suffix


def refuse_other_formats(request: Request) -> None:
    """Stop at a file that has no reader of its own, and is not delimited text."""
    start = request.content[:1024]
    kind = _matching(_SIGNATURES, start)
    if (suffix := _matching(_MISNAMED, start)) and request.suffix not in (".docx", ".pptx"):
        raise InputError(f"is not text, and looks like a {suffix} file; give it that extension")
    is_wide = request.stated_encoding or start.startswith(
        (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    )
    # Text can hold one kind of control character, such as the NULs that pad a fixed width.
    if not kind and not is_wide and len(set(re.findall(rb"[\0-\x08\x0e-\x19]", start))) > 1:
        kind = f"a binary {request.suffix} file" if request.suffix else "a binary file"
    if kind:
        raise InputError(f"is {kind}, which Naismith does not read; export the table as CSV")


def _matching[T](signatures: dict[bytes, T], content: bytes) -> T | None:
    return next((v for start, v in signatures.items() if re.match(start, content, re.DOTALL)), None)


def _only_member(archive: ZipFile) -> str:
    """Folders, and the hidden files that macOS adds, do not count."""
    names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
    if len(names) != 1:
        raise InputError(
            f"is a zip archive of {len(names)} files ({listed(map(repr, names))}); "
            "unpack it, and name the one with the data"
        )
    return names[0]


def _within_limit(stream: Any) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**24):
        content.write(block)
        if content.tell() > MAX_UNPACKED_GB * 1e9:
            raise InputError(f"unpacks to more than the limit of {MAX_UNPACKED_GB} GB")
    return content.getvalue()
