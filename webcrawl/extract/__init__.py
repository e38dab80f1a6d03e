"""From bytes to facts: decoding, links, text, language, fingerprints, sitemaps."""
