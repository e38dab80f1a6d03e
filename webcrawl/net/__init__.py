"""Fetching: DNS, libcurl and the browser."""
