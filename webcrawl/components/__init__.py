"""Scrapy's extension points. A URL that is due in the frontier meets them in this order:

    scheduler.py         takes it from the frontier, which has already checked robots.txt
    middlewares/         on the way out: robots (for requests that skip the scheduler), revalidation
    downloader.py        fetches it, with libcurl
    middlewares/         on the way back: politeness, revalidation, redirect, decoding, retry
    ../spiders/web.py    has the page extracted (`processing/`), and yields its document
    dupefilter.py        says whether the page is a copy, and which of its links are new
    pipelines.py         writes the archive and the text, and enqueues the new links

Each finds the frontier's `CrawlRequest`, here called the attempt, by way of `tracking.py`, and
leaves its results there for the next. The first to record the URL's outcome ends the request.
`lifecycle.py` ties the engine to a worker, and `configuration.py` installs all of these.
"""
