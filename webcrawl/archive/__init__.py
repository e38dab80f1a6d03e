"""Writes and reads a crawl's output: WARC files, their CDXJ indexes and the text shards."""
