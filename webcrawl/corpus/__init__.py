"""The text after the crawl: made again, and exported."""
