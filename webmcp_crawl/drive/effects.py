"""Moved to `rules.calls.effects`."""

from webmcp_crawl.rules.calls.effects import is_harmless, is_read_only

__all__ = ["is_harmless", "is_read_only"]
