"""The crawl's only durable state. A store records decisions and makes none."""
