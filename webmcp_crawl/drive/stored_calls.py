"""A call as the run folder keeps it: masked and cut, with enough left to judge it again."""

from dataclasses import replace

from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.records.call import DrivenCall, SentRequest
from webmcp_crawl.text.masking import mask, shorten

_LONGEST_RESULT = 50_000
_LONGEST_BODY = 8_000
_MOST_REQUESTS = 50


def stored_call(call: DrivenCall, redactor: Redactor) -> DrivenCall:
    def clean(text: str) -> str:
        # A secret of a known shape is masked and not redacted, so that the rules still report it.
        return redactor.known(mask(text))

    # Requests that only fetch say least, so they give way first.
    telling = sorted(call.requests, key=lambda each: (each.method == "GET", "?" not in each.url))
    return replace(
        call,
        arguments=redactor.data(call.arguments),
        result=shorten(call.result, _LONGEST_RESULT, clean),
        result_cut=max(0, len(call.result) - _LONGEST_RESULT),
        error=call.error and shorten(call.error, _LONGEST_BODY, clean),
        schema_problems=tuple(map(redactor.text, call.schema_problems)),
        requests=tuple(_stored_request(each, redactor) for each in telling[:_MOST_REQUESTS]),
    )


def _stored_request(request: SentRequest, redactor: Redactor) -> SentRequest:
    return replace(
        request,
        url=redactor.shorten(request.url, _LONGEST_BODY),
        body=redactor.shorten(request.body, _LONGEST_BODY),
        header_values=redactor.shorten(request.header_values, _LONGEST_BODY),
        private=redactor.kinds_in(f"{request.url}\n{request.body}\n{request.header_values}"),
    )
