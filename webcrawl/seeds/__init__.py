"""Read seeds, the URLs that a crawl starts from, as people write and save them."""
