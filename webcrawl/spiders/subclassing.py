"""What `WebSpider` must know of a subclass, to let it be written like any Scrapy spider."""

import inspect
import logging
from collections.abc import AsyncIterator, Mapping
from typing import Any

from scrapy import Spider
from scrapy.utils.asyncgen import as_async_generator

from webcrawl.options import DEFINITIONS, suggestion

logger = logging.getLogger(__name__)

_TYPO_LIKENESS = 0.8


class ReadyOutput(list[Any]):
    """What `parse` gives once the page is read. An override may use `for` or `async for` on it."""

    def __aiter__(self) -> AsyncIterator[Any]:
        return as_async_generator(self)


def split_arguments(
    subclass: type[Spider], arguments: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Our options, and the subclass's own arguments. One that its __init__ names may be both."""
    declared = inspect.signature(subclass.__init__).parameters
    options = {k: v for k, v in arguments.items() if k in DEFINITIONS or k == "workers"}
    own = {k: v for k, v in arguments.items() if k not in options or k in declared}
    for name in own.keys() - declared.keys():
        if not hasattr(subclass, name) and (hint := suggestion(name, _TYPO_LIKENESS)):
            logger.warning("%s is no option, so it goes to the spider%s", name, hint)
    return options, own


def is_async(method: Any) -> bool:
    return inspect.isasyncgenfunction(method) or inspect.iscoroutinefunction(method)


def calls_parse_of(base: type[Spider], spider: type[Spider]) -> bool:
    """Whether each override of `parse` names the one that it overrides.

    One that does decides which pages are kept, by calling it or not. Its code must tell, since a
    page that it skips looks like one of an override that leaves every page to us.
    """
    for kind in spider.__mro__[: spider.__mro__.index(base)]:
        if "parse" in vars(kind):
            code = getattr(inspect.unwrap(vars(kind)["parse"]), "__code__", None)
            names = set(code.co_names if code else ())
            for inner in filter(inspect.iscode, code.co_consts if code else ()):
                names.update(inner.co_names)
            bases = {"super", *(each.__name__ for each in kind.__mro__[1:])}
            if "parse" not in names or not names & bases:
                return False
    return True
