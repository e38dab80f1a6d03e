"""Scrapy middleware. A retry or a redirect goes back to the frontier, and occupies nothing here."""
