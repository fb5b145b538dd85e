"""A file that the user named or piped in, out of any archive or compression."""

import bz2
import gzip
import hashlib
import io
import lzma
import shutil
import sys
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path, PurePosixPath
from typing import IO, cast

from webmcp_crawl.errors import UsageError
from webmcp_crawl.targets.rows import ListError
from webmcp_crawl.targets.urls import hide_credentials
from webmcp_crawl.text.decoding import MixedEncodings, NotText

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
# openpyxl's XML parsers report a damaged sheet as a SyntaxError.
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError, SyntaxError)


class InputFile:
    """The file at a path, or standard input for "-". It can be read many times, even if it is a pipe.

    `advice` closes the error for a file of the wrong kind, and says what to give in its place.
    """

    def __init__(self, given: str | Path, advice: str = "Save it as text, CSV or XLSX.") -> None:
        self._given, self._advice = str(given), advice
        self.name = "standard input" if self._given == "-" else hide_credentials(self._given)
        self._copy: IO[bytes] | None = None
        self._copying = threading.Lock()

    def sha256(self) -> str:
        with self._open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @contextmanager
    def unpacked(self) -> Iterator[tuple[IO[bytes], bool]]:
        """The content, and whether it is a workbook. A fault met while reading it raises UsageError."""
        with self._open() as file, ExitStack() as stack:
            yield _unpack(file, stack)

    @contextmanager
    def _open(self) -> Iterator[io.BufferedReader]:
        try:
            with open(self._path(), "rb") as file:
                yield file
        except ListError as error:
            raise UsageError(f"{self.name} {error}") from None
        except MixedEncodings as error:
            raise UsageError(f"{self.name} {error}. Save all of it as UTF-8.") from None
        except NotText as error:
            raise UsageError(f"{self.name} {error}. {self._advice}") from None
        except FileNotFoundError:
            hint = "Download it first." if "://" in self.name else "Check the path."
            raise UsageError(f"The list {self.name} does not exist: no such file. {hint}") from None
        except IsADirectoryError:
            hint = "To scan the pages in it, use scan --serve."
            raise UsageError(f"{self.name} is a folder, not a list. {hint}") from None
        except (OSError, *_DAMAGE) as error:
            damage = f"it is damaged or cut short ({error}). Download or save it again"
            raise UsageError(
                f"Cannot read {self.name}: {getattr(error, 'strerror', None) or damage}."
            ) from None

    def _path(self) -> str:
        if self._given != "-" and Path(self._given).is_file():
            return self._given
        if self._given == "-" and sys.stdin is None:
            raise UsageError("Standard input is closed. Pipe the input in, or name a file.")
        with self._copying:
            if self._copy is None:
                with nullcontext(sys.stdin.buffer) if self._given == "-" else open(self._given, "rb") as pipe:
                    copy = tempfile.NamedTemporaryFile(prefix="webmcp-crawl-")  # noqa: SIM115 (kept in _copy)
                    shutil.copyfileobj(pipe, copy)
                copy.flush()
                self._copy = copy
        return self._copy.name


def _unpack(stream: IO[bytes], stack: ExitStack) -> tuple[IO[bytes], bool]:
    """The first bytes decide what a file is, since its name may be wrong or missing."""
    for _ in range(_MAX_NESTING + 1):
        head = stream.read(1024)
        stream.seek(0)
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


def _refuse_other_formats(head: bytes) -> None:
    for magic, kind in _UNREADABLE.items():
        if head.startswith(magic):
            raise NotText(f"is {kind}")
    if head[257:262] == b"ustar":
        raise ListError("is a tar archive. Unpack it first.")


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    if _OTHER_DOCUMENTS.intersection(archive.namelist()):
        raise NotText("is an office document of a kind that cannot be read")
    members = [member for member in archive.infolist() if not _is_packaging(member)]
    if not members:
        raise ListError("is an archive with no file in it.")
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
