"""The webcrawl command."""
