"""The lead's pages for editing and developing a codebook."""
