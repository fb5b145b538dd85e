import pytest

from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.errors import UsageError
from webmcp_crawl.live.bridge.audit import AuditLog
from webmcp_crawl.live.bridge.consent import Consent, Denial, Unanswered
from webmcp_crawl.live.bridge.perimeter import Perimeter
from webmcp_crawl.live.bridge.policy import Permission, SitePattern, read_policy
from webmcp_crawl.network.routes import Routes

SHOP = "https://shop.example"


@pytest.mark.parametrize(
    ("pattern", "url", "covered"),
    [
        ("shop.example", "http://www.shop.example:8080/a", True),
        ("Bücher.example", "https://xn--bcher-kva.example/", True),
        ("shop.example", "https://myshop.example/", False),
        ("shop.example", "https://shop.example.evil.example/", False),
        ("shop.example", "https://shop.example@evil.example/", False),
        ("shop.example", "data:text/html,shop.example", False),
        ("https://shop.example", "http://shop.example/", False),
        ("https://shop.example", "https://shop.example:8443/", False),
        ("localhost:3000", "http://localhost:3000/", True),
        ("localhost:3000", "http://localhost:3001/", False),
        ("[::1]:3000", "http://[::1]:3000/", True),
    ],
)
def test_what_a_site_covers(pattern, url, covered):
    assert SitePattern.parse(pattern).covers(url) is covered


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ({"alowed_sites": []}, "allowed_sites"),
        ({"allowed_sites": ["shop.example/admin"]}, "is not one"),
        ({"allowed_sites": ["shop.*"]}, "is not one"),
        ({"grants": [{"allow": ["click"]}]}, "site ="),
        ({"grants": [{"site": "*", "allow": ["evalute"]}]}, "evaluate"),
        ({"grants": [{"site": "*", "allow": ["call"], "tool": "a"}]}, "tools"),
        ({"grants": [{"site": "*", "allow": ["upload"]}]}, "files ="),
        ({"audit_log": "audit.jsonl"}, "absolute"),
    ],
)
def test_a_mistake_in_the_settings_is_refused(table, advice):
    with pytest.raises(UsageError, match=advice):
        read_policy(table)


def test_an_empty_list_of_sites_allows_none():
    assert read_policy({}).allows_site(SHOP)
    assert not read_policy({"allowed_sites": []}).allows_site(SHOP)


@pytest.mark.parametrize("permission", Permission)
def test_nothing_is_permitted_by_default(permission):
    with pytest.raises(Unanswered if permission in ("click", "fill", "call") else Denial):
        Consent(read_policy({})).require(permission, [SHOP])


def test_a_grant_gives_only_what_it_names():
    consent = Consent(
        read_policy({"grants": [{"site": "shop.example", "allow": ["call"], "tools": ["add"]}]})
    )
    consent.require(Permission.CALL, [SHOP], tool="add")
    assert consent.basis == "grant"
    for permission, origins, tool in [
        (Permission.CALL, [SHOP], "pay"),
        (Permission.CLICK, [SHOP], None),
        (Permission.CALL, [SHOP, "https://bank.example"], "add"),
    ]:
        with pytest.raises(Unanswered):
            consent.require(permission, origins, tool=tool)


def test_a_yes_covers_only_what_was_asked():
    policy = read_policy({})
    with pytest.raises(Unanswered) as asked:
        Consent(policy).require(Permission.CALL, [SHOP], "pay", subject=1)
    consent = Consent(policy, asked.value.question)
    consent.require(Permission.CALL, [SHOP], "pay", subject=1)
    assert consent.basis == "user"
    with pytest.raises(Denial, match="changed"):
        consent.require(Permission.CALL, [SHOP], "pay", subject=2)


@pytest.mark.parametrize(
    ("url", "as_top", "as_frame"),
    [
        (f"{SHOP}/cart", True, True),
        (f"blob:{SHOP}/1", True, True),
        ("about:blank", True, True),
        ("data:text/html,hi", False, True),
        ("https://other.example/", False, False),
        ("blob:https://other.example/1", False, False),
        ("file:///notes.txt", False, False),
    ],
)
def test_a_document_that_came_without_a_request_is_still_held_to_the_list(url, as_top, as_frame):
    perimeter = Perimeter(read_policy({"allowed_sites": ["shop.example"]}), Routes(), exposed=False)
    assert (perimeter.may_show(url, top=True), perimeter.may_show(url, top=False)) == (as_top, as_frame)


def test_the_audit_log_is_private_and_must_be_writable(tmp_path):
    AuditLog(tmp_path / "new/audit.jsonl", Redactor()).close()
    assert (tmp_path / "new/audit.jsonl").stat().st_mode & 0o777 == 0o600
    with pytest.raises(UsageError, match="--audit-log"):
        AuditLog(tmp_path, Redactor())
