"""What the scripts share to measure and write the results pages."""
