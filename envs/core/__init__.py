"""What every game stands on: records, cards, events, the contract and the compiled engine."""
