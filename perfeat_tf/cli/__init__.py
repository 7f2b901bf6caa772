"""The `perfeat` command: one module for each subcommand. Only this package exits."""
