from tests.support.scrapyd import scrapy

__all__ = ["scrapy"]
