"""Running a clinic: backups, moves, the sweep, metrics and logs."""
