"""Running a page's JavaScript in Chromium."""
