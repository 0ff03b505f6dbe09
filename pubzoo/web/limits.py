"""What the server refuses to go past. docs/browser.md states each."""

IDLE_TABLES = 500  # kept in memory; any other is read from its file when its link is next used
PAGES_AT_A_TABLE = 40
MOVES_IN_A_GAME = 5000
LETTERS_IN_A_NAME = 24
REQUEST_BYTES = 1_000_000
AGENT_SECONDS = 120  # for one move or hint, the first of which may have to compile
