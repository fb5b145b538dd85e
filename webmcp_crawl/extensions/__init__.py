"""What acts at the start or the end of a crawl, or beside it."""
