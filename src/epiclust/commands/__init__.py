"""What the `epiclust` command does, one module for each subcommand."""
