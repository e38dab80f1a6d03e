"""Thin adapters between Scrapy's extension points and the worker."""
