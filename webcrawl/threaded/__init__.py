"""A crawl on threads, with the caller's own fetch function."""
