"""A file's bytes, out of any archive or compression."""

import bz2
import gzip
import lzma
import zipfile
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO, cast

from webmcp_crawl.targets.rows import ListError

_MAX_NESTING = 3
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"PAR1": "Parquet",
}
_OTHER_DOCUMENTS = {"content.xml", "word/document.xml", "xl/workbook.bin", "Index/Document.iwa"}
RESAVE = "Save it as text, CSV or XLSX."


def unpack(stream: IO[bytes], stack: ExitStack) -> tuple[IO[bytes], bool]:
    """The list inside any compression, and whether it is a workbook. Content decides, not the file's name."""
    for _ in range(_MAX_NESTING + 1):
        head = _head(stream)
        if head.startswith(b"\x1f\x8b"):
            stream = cast(IO[bytes], gzip.GzipFile(fileobj=stream))
        elif head.startswith(b"BZh") and head[4:10] == b"1AY&SY":
            stream = bz2.BZ2File(stream)
        elif head.startswith(b"\xfd7zXZ\x00"):
            stream = lzma.LZMAFile(stream)  # noqa: SIM115 (the stack closes it)
        elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            if "xl/workbook.xml" in archive.namelist():
                return stream, True
            stream = _only_member(archive)
        else:
            _refuse_other_formats(head)
            return stream, False
        stack.enter_context(stream)
    raise ListError("is an archive inside archives. Unpack it first.")


def _head(stream: IO[bytes]) -> bytes:
    head = stream.read(1024)
    stream.seek(0)
    return head


def _refuse_other_formats(head: bytes) -> None:
    for magic, kind in _UNREADABLE.items():
        if head.startswith(magic):
            raise ListError(f"is {kind}. {RESAVE}")
    if head[257:262] == b"ustar":
        raise ListError("is a tar archive. Unpack it first.")


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    if _OTHER_DOCUMENTS.intersection(archive.namelist()):
        raise ListError(f"is an office document of a kind that cannot be read. {RESAVE}")
    members = [member for member in archive.infolist() if not _is_packaging(member)]
    if not members:
        raise ListError("is an archive with no list in it.")
    if len(members) > 1:
        names = ", ".join(member.filename for member in members[:5])
        raise ListError(f"holds {len(members)} files ({names}). Unpack it and name the one to read.")
    if members[0].flag_bits & 1:
        raise ListError("is protected by a password. Unpack it first.")
    return archive.open(members[0])


def _is_packaging(member: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(member.filename.lower())
    return (
        member.is_dir()
        or "__macosx" in path.parts
        or path.name.startswith(".")
        or path.name in ("thumbs.db", "desktop.ini")
        or path.stem in ("readme", "license", "licence")
    )
