"""Seeds as people write and save them."""
