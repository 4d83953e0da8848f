"""The language model servers that the operator has set up, and the client that calls them."""
