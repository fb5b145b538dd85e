"""Chromium's command line."""

from collections.abc import Sequence

# Chromium keeps only the last of each feature switch, so these replace Playwright's own lists.
_ENABLED = (
    # Newer builds have forms, and a page's promise of more tools, as features of their own.
    *("WebMCP", "DeclarativeWebMCP", "WebMCPWaitForToolsUntil"),
    *("CDPScreenshotNewSurface", "SkipListAccountsWithoutGaiaCookies"),
)
_DISABLED = (
    # Requests that the browser would make of its own accord.
    *("AimEnabled", "AutofillServerCommunication", "MediaRouter", "NetworkTimeServiceQuerying"),
    *("OptimizationHints", "PreconnectToSearch", "Translate", "LensOverlay"),
    # The page must be loaded at the address that was asked for.
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),
    # Playwright relies on these being off.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "AvoidCorsURLLoaderRestartOnRedirect"),
    *("DestroyProfileOnBrowserClose", "PaintHolding", "ThirdPartyStoragePartitioning"),
)
_ALWAYS = (
    *("--disable-background-networking", "--disable-domain-reliability", "--no-pings"),
    # Sign-in and component checks ignore those. Chromium refuses port 1, so they end before any lookup.
    "--gaia-url=https://localhost:1",
    "--component-updater=url-source=https://localhost:1",
)

_CRAWL_DISABLED = (
    # Each page has a context of its own, so a renderer warmed for the last one is never used.
    "SpareRendererForSitePerProcess",
    # A prerendered page is a target that no collector watches.
    "Prerender2",
    # The blank page's frame is kept for the site, and not built again.
    "RenderDocument",
)
# The browser posts these reports for a page by itself, where no request can be paused.
_UNPAUSABLE = ("Reporting", "NetworkErrorLogging")
_CRAWL = (
    # Every request of a crawl but those to loopback goes through the guard, which resolves names itself.
    # What is left for the browser to look up is its own background traffic.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, "
    "EXCLUDE 127.*, EXCLUDE ::1",
    # UDP would go around the guard.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=1024",
    "--autoplay-policy=user-gesture-required",
)


def switches(
    extra: Sequence[str], *, crawling: bool, holding: bool = False, popups: bool = False
) -> list[str]:
    """Our switches, then the user's, whose feature lists are added to ours and do not replace them."""
    features = {
        "--enable-features": list(_ENABLED),
        "--disable-features": [*_DISABLED, *_CRAWL_DISABLED * crawling, *_UNPAUSABLE * holding],
    }
    others = []
    for argument in extra:
        name, _, value = argument.partition("=")
        if name in features:
            features[name].extend(value.split(","))
        else:
            others.append(argument)
    enabled, disabled = features.values()
    enabled[:] = [feature for feature in enabled if feature not in disabled]
    lists = [f"{name}={','.join(values)}" for name, values in features.items()]
    no_popups = ["--block-new-web-contents"] * (crawling and not popups)
    return [*lists, *_ALWAYS, *_CRAWL * crawling, *no_popups, *others]
