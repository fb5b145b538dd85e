"""A way to a document's tools beside the browser's own: MCP over `postMessage`."""

from dataclasses import dataclass

# In a list of origins, and as the `to_origin` of a `Reach`: every site.
ANY = "*"


@dataclass(frozen=True, slots=True, kw_only=True)
class Transport:
    """A document that serves its tools to the window that frames it."""

    frame: str
    # The origins whose messages it answers. None if its setting could not be read.
    allowed_origins: tuple[str, ...] | None = None
    # Who may frame it, by `frame-ancestors` or else `X-Frame-Options`. Empty for nobody, None if unknown.
    frame_ancestors: tuple[str, ...] | None = None
    # The tools that it listed when `--probe` framed it from another site. None if that was not tried.
    listed: tuple[str, ...] | None = None

    @property
    def open(self) -> bool:
        """Whether any site can frame the document and be answered."""
        if self.listed:
            return True
        return ANY in (self.allowed_origins or ()) and ANY in (self.frame_ancestors or ())
