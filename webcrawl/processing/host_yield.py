"""Learning from each new page what its host's other URLs are worth, for priorities and traps."""

from webcrawl.extract.media import HTML_TYPES
from webcrawl.extract.wanted import Use
from webcrawl.model.reasons import Reason
from webcrawl.options import Options
from webcrawl.policy.priority import GOOD_QUALITY, POOR_QUALITY
from webcrawl.policy.traps import moving_mean, pattern_of
from webcrawl.policy.urls import host_of
from webcrawl.processing.page import ParsedPage


def learn_from(page: ParsedPage, options: Options) -> str | None:
    """Update the stats of the page's host. Returns the page's URL pattern if it was barren."""
    content, match, record, host = page.content, page.match, page.record, page.request.host
    is_copy_from_elsewhere = match and host_of(match.original.url) != record.host
    if page.use is Use.ASSET or record.meta.visits or is_copy_from_elsewhere:
        return None
    pattern, patterns, stats = pattern_of(record.url), host.patterns, host.stats
    has_text_sample = page.request.media_type in HTML_TYPES and content.was_read_for_text
    if has_text_sample and options.text and page.use is Use.PAGE and not match:
        quality = content.about.get("quality", 0.0)
        stats.rated += 1
        stats.quality = moving_mean(stats.quality, quality, stats.rated)
        stats.has_poor_pages |= quality < POOR_QUALITY
        stats.has_good_pages |= quality >= GOOD_QUALITY
        if not content.is_listing:  # a folder shares its pattern with its files
            patterns.rate(pattern, quality)
    words = content.about.get("words", 0)
    is_wanted_version = (
        match and match.reason is Reason.NEAR_DUPLICATE and options.keeps_variant(record.url)
    )
    if (match and not is_wanted_version) or (
        has_text_sample and patterns.is_hollow(record.url, content.text, words)
    ):
        patterns.barren(pattern)
        return pattern
    patterns.good(pattern)
    if record.meta.barren_parent:  # such as a listing, which is worth fetching after all
        patterns.led_to_good_page(record.meta.barren_parent)
    return None
