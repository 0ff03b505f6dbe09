"""What `pubzoo bench` measures."""
