"""Scrapy settings for one machine. Any option can be set here, as in `WEBCRAWL_DELAY = 2`.

An option set here counts as given on every run, and so replaces what the crawl remembers. The
spider installs its own scheduler, middleware and pipeline; add yours in the usual tables.
"""

BOT_NAME = "webcrawl"
SPIDER_MODULES = ["webcrawl.spiders"]
COMMANDS_MODULE = "webcrawl.components.commands"
SPIDER_CONTRACTS = {"webcrawl.components.contracts.FixtureContract": 10}

ASYNCIO_EVENT_LOOP = "uvloop.Loop"
LOG_LEVEL = "INFO"

# Both listen on a port and run code.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
