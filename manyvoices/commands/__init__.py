"""The file commands. Each is one typed function, from which its command line is derived."""
