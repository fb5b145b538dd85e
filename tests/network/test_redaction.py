import pytest

from tests.support.linting import SHOP, page, tool
from webmcp_crawl.network.redaction import redact
from webmcp_crawl.records import codec

TOKEN, OTHER = "c00kie8f3a9c1e77", "9d1b44e0aa73f215"


@pytest.mark.parametrize(
    "stored", ["/settings", "%2Fsettings", "settings", "properties", f"{SHOP}/settings", "shop.example"]
)
def test_what_an_app_merely_remembers_changes_no_structure(stored):
    offered = tool("open_settings", parameters={"settings": {"type": "string"}})
    linked = page(offered, url=f"{SHOP}/settings", seed=f"{SHOP}/", links=(f"{SHOP}/settings/mail",))
    assert redact(linked, [stored]) == linked


def test_a_token_is_taken_out_everywhere_and_pages_stay_apart():
    links = (f"{SHOP}/a?t={TOKEN}", f"{SHOP}/a?t={OTHER}", f"{SHOP}/in/{TOKEN}", f"{SHOP}/?p=open-sesame")
    offered = tool(f"get_{TOKEN}", "Knows open-sesame.", {TOKEN: {"default": OTHER}})
    secrets = [TOKEN, OTHER, "open-sesame"]
    redacted = redact(page(offered, links=links), secrets)
    assert not [secret for secret in secrets if secret.encode() in codec.dumps(redacted)]
    assert len(set(redacted.links)) == len(links)
    assert redacted.links[0] == redact(page(url=links[0], seed=f"{SHOP}/"), secrets).url
