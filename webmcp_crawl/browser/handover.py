"""Run as a script in the browser's place: hands the debugging pipe to the crawler, then becomes the browser.

Its arguments are the crawler's socket, then the browser's command. It imports nothing of the package.
"""

import os
import socket
import sys

# Chromium reads commands from the first of these descriptors, and writes to the second.
_PIPE = (3, 4)


def main(address: str, *command: str) -> None:
    browser, crawler = socket.socketpair()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"pipe"], [crawler.fileno(), *_PIPE])
    for descriptor in _PIPE:
        os.dup2(browser.fileno(), descriptor)
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(error.strerror)
