import io
import tracemalloc
from collections import deque

import pytest

from webmcp_crawl.text.decoding import NotText, decode, decode_lines

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("letter", "eéüñß€’")
def test_a_short_file_with_one_accent(encoding, letter):
    text = f"name,url\nCaf{letter},a.example\n"
    assert decode(text.encode(encoding)) == text
    assert decode((text.replace("\n", "\r\n") + "\x1a").encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_a_first_accent_a_million_lines_in_is_read_without_holding_the_file(encoding):
    stream = io.BytesIO(("a.example\n" * 1_000_000 + "bücher.example").encode(encoding))
    lines = decode_lines(stream)
    decode("é".encode("cp1252"))  # This loads chardet's models.
    tracemalloc.start()
    try:
        assert next(lines) == "a.example\n"
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
    assert deque(lines, 1)[0] == "bücher.example"


def test_joined_files_lose_each_byte_order_mark():
    assert decode("Bücher\n".encode("utf-8-sig") * 3) == "Bücher\n" * 3


@pytest.mark.parametrize("filler", [0, 5000])
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("utf-8-sig", "cp1252"), ("cp1252", "utf-8")])
def test_a_file_that_mixes_encodings_is_never_misread(encodings, filler):
    first, second = ("Bücher\n".encode(encoding) for encoding in encodings)
    data = first + b"plain\n" * filler + second
    utf8_line = 1 if encodings[1] == "cp1252" else filler + 2
    with pytest.raises(NotText, match=f"mixes encodings: line {utf8_line} is UTF-8"):
        decode(data)
    lines = set(decode(data, strict=False).split())
    assert {line for line in lines if "\ufffd" not in line} - {"plain"} == {"Bücher"}


def test_a_stray_byte_far_into_utf8_is_named_by_its_line():
    with pytest.raises(NotText, match="on line 50001"):
        decode("Bücher\n".encode() * 50_000 + "Bücher\n".encode("cp1252"))


def test_text_that_declares_another_encoding_is_still_utf8():
    text = '[{"description": "<meta charset=windows-1252> \u200b"}]'
    assert decode(text.encode()) == text


def test_a_long_line_is_not_cut_inside_a_character():
    text = "日本語," * 300_000
    pieces = list(decode_lines(io.BytesIO(text.encode())))
    assert len(pieces) > 1
    assert "".join(pieces) == text


def test_an_empty_file_is_text_and_a_picture_is_not():
    assert decode(b"") == ""
    with pytest.raises(NotText, match="not a text file"):
        decode(b"\x89PNG\r\n\x1a\n" + bytes(99))
