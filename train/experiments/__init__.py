"""Work that takes several runs: sweeps and best responses."""
