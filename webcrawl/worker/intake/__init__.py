"""The way in: URLs are offered, judged and given a front queue."""
