"""Scrapy's extension points, each doing the job that its name promises. A URL meets them in order:

    scheduler.py             takes the next request from the frontier
    middlewares/robots.py    obeys robots.txt
    downloader.py            fetches, with libcurl
    middlewares/             on the way back: politeness, revalidation, redirect, decoding, retry
    ../spiders/web.py        reads the page, and yields its document
    dupefilter.py            is asked by the spider whether the page is a copy
    pipelines.py             writes the archive and the text, and enqueues the page's links

`lifecycle.py` starts and stops the crawl, and `configuration.py` installs these components.
"""
