"""Cards: a few rules for one kind of choice, in words that a person can carry."""
