"""The record of what an agent did and tried."""

import json
import os
import secrets
from io import FileIO
from pathlib import Path

from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.version import FORMAT


class AuditLog:
    """JSON Lines, appended one whole line at a time, so that several servers can share a file."""

    def __init__(self, path: Path, redactor: Redactor) -> None:
        self.path = path
        self._redactor = redactor
        self._session = secrets.token_hex(4)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = FileIO(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600))
        except OSError as error:
            raise self._unusable(error) from None

    def start(self, urls: list[str]) -> None:
        try:
            self.write("start", "done", urls=urls)
        except OSError as error:
            raise self._unusable(error) from None

    def write(self, action: str, outcome: str, **details: object) -> None:
        """Raises OSError, so that an action which cannot be recorded is not taken."""
        stated = {key: value for key, value in details.items() if value is not None}
        entry = self._redactor.data({"action": action, "outcome": outcome, **stated})
        line = json.dumps({"format": FORMAT, "time": now(), "session": self._session, **entry}) + "\n"
        if self._file.write(line.encode()) != len(line):
            raise OSError("the disk is full")

    def close(self) -> None:
        self._file.close()

    def _unusable(self, error: OSError) -> UsageError:
        cause = error.strerror or error
        return UsageError(
            f"Cannot write the audit log {self.path}: {cause}. Choose another with --audit-log."
        )
