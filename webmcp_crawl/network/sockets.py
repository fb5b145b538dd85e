"""Holding back what a browser sends on its sockets. It cannot pause a message as it can a request."""

import asyncio
from collections.abc import AsyncIterator

_CHUNK = 256 * 1024
_CHANGE_CIPHER, _HANDSHAKE, _DATA = b"\x14", b"\x16", b"\x17"
# Chromium offers HTTP/2 in the TLS greeting of every connection but a WebSocket's.
_OFFERS_HTTP2 = b"\x02h2\x08http/1.1"


async def pieces(reader: asyncio.StreamReader) -> AsyncIterator[tuple[bytes, bool]]:
    """What a client sends through a tunnel, each piece with whether it belongs to a socket's messages.

    Opening a WebSocket is a GET, which does not. A tunnel that carries neither HTTPS nor a WebSocket, such as
    one to a TURN server, is all messages.
    """
    first, is_socket = await reader.readexactly(1), True
    if first == _HANDSHAKE:
        greeting = await _record(reader, first)
        yield greeting, False
        if is_socket := _OFFERS_HTTP2 not in greeting:
            async for record in _encrypted_opening(reader):
                yield record, False
    elif first == b"G":
        yield first + await reader.readuntil(b"\r\n\r\n"), False
    else:
        yield first, True
    while data := await reader.read(_CHUNK):
        yield data, is_socket


async def _encrypted_opening(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    """The rest of the TLS handshake, and the one record that holds the GET.

    The handshake's last record follows the change of cipher. TLS 1.3 disguises it as data.
    """
    previous = b""
    while True:
        kind = await reader.readexactly(1)
        yield await _record(reader, kind)
        if kind == _DATA and previous != _CHANGE_CIPHER:
            return
        previous = kind


async def _record(reader: asyncio.StreamReader, kind: bytes) -> bytes:
    head = await reader.readexactly(4)
    return kind + head + await reader.readexactly(int.from_bytes(head[2:]))
