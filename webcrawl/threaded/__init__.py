"""`Crawler`: the frontier, policy and store, for a caller's own fetch function on threads.

`schedule` decides, with `pages`, `origins` and `hosts`; they do no I/O and are given the time.
`fetcher_threads` fetch, and the thread that called `crawl` writes to the `folder`.
"""
