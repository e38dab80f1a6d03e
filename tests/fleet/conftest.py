from tests.support.redis import kvrocks, redis_cluster, redis_server
from tests.support.s3 import s3

__all__ = ["kvrocks", "redis_cluster", "redis_server", "s3"]
