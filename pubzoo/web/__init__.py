"""The table in the browser: `pubzoo serve`."""
