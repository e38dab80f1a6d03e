"""`webcrawl dashboard`: a live web page and Prometheus metrics for a crawl."""
