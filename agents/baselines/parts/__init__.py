"""Rule-based play that several games share."""
