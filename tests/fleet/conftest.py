from tests.support.fleets import server
from tests.support.redis import kvrocks, redis_cluster, redis_server
from tests.support.s3 import s3
from tests.support.scrapyd import scrapy

__all__ = ["kvrocks", "redis_cluster", "redis_server", "s3", "scrapy", "server"]
