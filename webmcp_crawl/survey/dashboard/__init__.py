"""The survey as static pages: `STORE/index.html`, and the pages that it leads to."""
