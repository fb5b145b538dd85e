"""What one page may cost. Each is far above real use; past one, the page is `partial` and says which."""

TOOLS = 2_000
FRAMES = 300
SCRIPTS = 3_000
EVENTS = 20_000
TOP_DOCUMENTS = 20
# Characters in one name, title, description or schema, and in all the tools of a page.
TEXT = 1_000_000
PAGE_TEXT = 16_000_000
# Levels of JSON. The browser drops a schema from its report a little above this.
SCHEMA_DEPTH = 240
# What the browser may send about one page, console output included.
MESSAGES = 100_000
MESSAGE_BYTES = 256_000_000
