"""The HTTP and FTP client: `fetcher.Fetcher` on libcurl, with `dns.Resolver` for host names."""
