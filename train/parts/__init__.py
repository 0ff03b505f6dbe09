"""What PPO is built from: its tables, league, schedules, action distribution and network passes."""
