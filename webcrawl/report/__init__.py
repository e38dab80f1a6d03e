"""What the user is told about a crawl, read from its store."""
