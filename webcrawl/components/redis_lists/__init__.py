"""What a scrapy-redis user expects: the `REDIS_*` settings, and the list `web:start_urls`."""
