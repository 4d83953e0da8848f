"""The method's subcommands of `manyvoices score`."""
