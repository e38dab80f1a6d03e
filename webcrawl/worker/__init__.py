"""Running a crawl in one process, without Scrapy: a `Runner` keeps one `Worker` alive."""
