"""What the commands return, and how it shows in a terminal, a notebook and a data frame."""
