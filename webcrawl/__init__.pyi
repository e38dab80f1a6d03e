from webcrawl.components.addon import Addon as Addon
from webcrawl.model import CrawlError as CrawlError
from webcrawl.operate.lookup import get as get
from webcrawl.threaded.crawler import Crawler as Crawler
from webcrawl.threaded.failures import FinalFailure as FinalFailure
from webcrawl.threaded.failures import Redirect as Redirect
from webcrawl.threaded.failures import RetryAfter as RetryAfter
from webcrawl.threaded.http import HttpFetch as HttpFetch
from webcrawl.threaded.pages import Outcome as Outcome

__version__: str
