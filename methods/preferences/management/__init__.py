"""The method's commands, and its subcommands of `manyvoices score`."""
