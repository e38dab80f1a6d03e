"""Settings for several machines. Select them with SCRAPY_SETTINGS_MODULE=webcrawl.settings.cluster.

Secrets come from the environment, so that they are in no egg, command line or scrapyd log.
"""

import os

from .default import *  # noqa: F403

# The crawl's store, and the server of `web:start_urls` and `web:items`.
REDIS_URL = os.environ.get("REDIS_URL", "redis://localhost:6379")

# Wait for more seeds when the queue is empty. `-a stay_up=off` ends the crawl instead.
WEBCRAWL_STAY_UP = "on"

# To send sealed files to a bucket, with the AWS_* variables in the environment:
# WEBCRAWL_UPLOAD = "s3://bucket/prefix"
# WEBCRAWL_KEEP_UPLOADED = "off"

# To push each document to `web:items`, which grows until something consumes it:
# ITEM_PIPELINES = {"webcrawl.components.items.ItemsPipeline": 900}
