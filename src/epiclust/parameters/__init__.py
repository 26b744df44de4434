"""What each stage is told, and so what its jobs are named for. Planning imports these, so they import little."""
