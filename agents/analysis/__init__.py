"""What each move is worth: short rollouts from learned beliefs, judged by learned values."""
