"""A client for OpenAI-compatible chat completions."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from webmcp_crawl.errors import UsageError
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import OPAQUE, host_of, is_loopback, origin_of

_ANSWER_SECONDS = 300
_PAUSES = (1.0, 4.0)
_LONGEST_PAUSE = 30.0
_BUSY = (408, 429, 500, 502, 503, 504)


class ModelError(Exception):
    """The endpoint gave no usable answer, which says nothing about the site or the model's choices."""


@dataclass(frozen=True, slots=True)
class ChosenCall:
    """A call that the model asked for. `arguments` is JSON text, and may be malformed."""

    id: str
    name: str
    arguments: str
    # The provider's own fields, which it wants back: Gemini refuses a call without its `extra_content`.
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Reply:
    text: str | None
    choices: tuple[ChosenCall, ...]

    def as_message(self) -> dict[str, Any]:
        calls = [
            each.extra
            | {
                "id": each.id,
                "type": "function",
                "function": {"name": each.name, "arguments": each.arguments},
            }
            for each in self.choices
        ]
        return {"role": "assistant", "content": self.text, "tool_calls": calls}


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    base_url: str
    key: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if origin_of(self.base_url) == OPAQUE:
            raise UsageError("--model-url must be an http or https URL, such as http://localhost:8080/v1.")

    async def reply(self, messages: Sequence[dict[str, Any]], tools: Sequence[dict[str, Any]]) -> Reply:
        body = {"model": self.name, "messages": list(messages)} | ({"tools": list(tools)} if tools else {})
        text = await self._post(body)
        try:
            message = json.loads(text)["choices"][0]["message"]
            calls = enumerate(message.get("tool_calls") or (), len(messages))
            return Reply(message.get("content"), tuple(_choice(call, number) for number, call in calls))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._error(f"did not answer with a chat completion: {text}") from None

    async def _post(self, body: dict[str, Any]) -> str:
        url = self.base_url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        pauses = iter(_PAUSES)
        async with aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
            timeout=aiohttp.ClientTimeout(total=_ANSWER_SECONDS),
            trust_env=not is_loopback(host_of(url)),
        ) as client:
            while True:
                try:
                    # A redirect would take the key and the conversation to a place that nobody chose.
                    async with client.post(url, json=body, allow_redirects=False) as response:
                        text = await response.text(errors="replace")
                except (aiohttp.ClientError, TimeoutError, ValueError) as error:
                    raise self._error(f"did not answer: {str(error) or 'timed out'}") from None
                if response.status == 200:
                    return text
                if response.status not in _BUSY or (pause := next(pauses, None)) is None:
                    hint = " Set OPENAI_API_KEY." if response.status == 401 else ""
                    raise self._error(f"answered HTTP {response.status}.{hint} {text}")
                asked = response.headers.get("Retry-After", "")
                await asyncio.sleep(min(float(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)

    def _error(self, what: str) -> ModelError:
        what = what.replace(self.key, "[redacted]") if self.key else what
        return ModelError(f"the model at {origin_of(self.base_url)} {shorten(what, 400)}")


def _choice(call: dict[str, Any], number: int) -> ChosenCall:
    # Some local servers send the arguments as an object, and no id.
    arguments = call["function"].get("arguments") or "{}"
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    # `index` belongs to a streamed answer, and strict servers refuse it in a request.
    extra = {key: value for key, value in call.items() if key not in ("id", "type", "function", "index")}
    return ChosenCall(str(call.get("id") or f"call_{number}"), str(call["function"]["name"]), text, extra)
