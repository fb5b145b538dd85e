import io

import pytest

from webmcp_crawl.text.decoding import NotText, decode, decode_lines

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("letter", "eéüñß€’")
def test_a_short_file_with_one_accent(encoding, letter):
    text = f"name,url\nCaf{letter},a.example\n"
    assert decode(text.encode(encoding)) == text
    assert decode((text.replace("\n", "\r\n") + "\x1a").encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_stream_is_read_when_it_comes(encoding):
    stream = io.BytesIO(("a.example\n" * 50_000 + "bücher.example").encode(encoding))
    lines = decode_lines(stream)
    assert next(lines) == "a.example\n"
    assert stream.tell() < 100_000
    assert list(lines)[-1] == "bücher.example"


@pytest.mark.parametrize("encodings", [("utf-8-sig", "cp1252", "utf-8-sig"), ("cp1252", "utf-8", "cp1252")])
def test_joined_files_keep_their_letters(encodings):
    assert decode(b"".join("Bücher\n".encode(encoding) for encoding in encodings)) == "Bücher\n" * 3


def test_a_long_line_is_not_cut_inside_a_character():
    text = "日本語," * 300_000
    pieces = list(decode_lines(io.BytesIO(text.encode())))
    assert len(pieces) > 1
    assert "".join(pieces) == text


def test_an_empty_file_is_text_and_a_picture_is_not():
    assert decode(b"") == ""
    with pytest.raises(NotText, match="not a text file"):
        decode(b"\x89PNG\r\n\x1a\n" + bytes(99))
