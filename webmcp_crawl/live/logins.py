"""The credentials of a live command. As in a scan, they go only to the sites of the command line."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from webmcp_crawl.capture.responses import Steering
from webmcp_crawl.drive.journey_file import load_journey
from webmcp_crawl.errors import UsageError
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.targets.target import Target
from webmcp_crawl.text.origins import same_site


@dataclass(frozen=True)
class SiteLogin(Steering):
    given: Login = field(default_factory=Login)
    journey: Path | None = None
    listed: tuple[str, ...] = ()

    adds_headers = True
    crawls = False

    @classmethod
    def read(
        cls,
        targets: Sequence[Target],
        headers: Iterable[str] | None,
        storage_state: Path | None,
        journey: Path | None,
    ) -> Self:
        """Raises UsageError."""
        listed = tuple(target.url for target in targets)
        if not listed and (headers or storage_state or journey):
            raise UsageError("--header, --storage-state and --journey need the URL of the site they are for.")
        if journey:
            if not all(same_site(url, listed[0]) for url in listed):
                raise UsageError("--journey takes one site. Leave out the URLs of the others.")
            load_journey(journey)
        return cls(Login.read(headers or (), storage_state), journey, listed)

    def headers_for(self, url: str) -> Mapping[str, str]:
        return next(filter(None, (self.given.headers_for(url, listed) for listed in self.listed)), {})

    def state(self) -> Any:
        """Playwright's storage state, or None."""
        states = [state for url in self.listed if (state := self.given.state_for(url, url))]
        if not states:
            return None
        return {part: [each for state in states for each in state[part]] for part in ("cookies", "origins")}
