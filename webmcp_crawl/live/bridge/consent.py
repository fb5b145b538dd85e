"""Default deny: an action goes ahead on a grant, or on the user's yes to that very action."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from webmcp_crawl.live.bridge.policy import Permission, Policy, grant_advice


class Refusal(Exception):
    """An action that was not taken. The message goes to the agent, so page text belongs in `quoted`."""

    def __init__(self, message: str, quoted: str | None = None) -> None:
        super().__init__(message)
        self.quoted = quoted


class Denial(Refusal):
    """Refused by the policy, the firewall or the user, rather than for a mistake in the request."""


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    # Everything that the answer depends on, such as the document and the version of a tool.
    subject: Hashable
    # How the user can allow it without being asked.
    advice: str = field(compare=False)


class Unanswered(Exception):
    """The action stops here. After a yes it starts again from the top, so every check is made anew."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.text)
        self.question = question


class Consent:
    """The authority behind one attempt at one action."""

    def __init__(self, policy: Policy, confirmed: Question | None = None) -> None:
        self._policy = policy
        self._confirmed = confirmed
        # The audit log records whether the default, a grant or the user allowed the action.
        self.basis = "default"

    def require(
        self,
        permission: Permission,
        origins: Iterable[str],
        what: str = "",
        subject: Hashable = None,
        tool: str | None = None,
    ) -> None:
        """Return if `permission` is given on all of `origins`. `what` completes "The agent wants to"."""
        lacking = sorted({origin for origin in origins if not self._policy.gives(permission, origin, tool)})
        if not lacking:
            self.basis = "grant"
            return
        advice = grant_advice(permission, lacking[0])
        if not permission.can_be_confirmed:
            raise Denial(f"Denied: {permission} needs a grant. {advice}")
        self.confirm(
            Question(f"On {' and '.join(lacking)}, the agent wants to {what}. Allow it?", subject, advice)
        )

    def confirm(self, question: Question) -> None:
        if self._confirmed is None:
            raise Unanswered(question)
        if question != self._confirmed:
            raise Denial("Denied: the page changed while the user was deciding. Look at it again first.")
        self.basis = "user"
