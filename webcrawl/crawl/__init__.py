"""An open crawl, and what any process needs to write to it: a transaction and a membership."""
