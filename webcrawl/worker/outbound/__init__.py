"""The way out: leasing hosts, and sending each request when it is polite to."""
