"""Looking into a crawl, and steering it."""
