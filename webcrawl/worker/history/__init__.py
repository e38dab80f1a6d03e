"""What earlier pages mean for this one: its last visit, and the pages that it may copy."""
