"""Imported once by the process that the crawls of the tests are forked from."""

import scrapy.core.engine
import scrapy.crawler
import uvloop

import tests.support.crawls
import webcrawl.cli.main
import webcrawl.spiders.web
from webcrawl.policy.urls import site_of

__all__ = ["scrapy", "tests", "uvloop", "webcrawl"]

site_of("example.org")  # reads the suffix list
