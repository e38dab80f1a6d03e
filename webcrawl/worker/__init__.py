"""One process's crawl, without Scrapy: what to fetch next, and what became of it."""
