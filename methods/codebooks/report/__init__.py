"""The results of a `codebook` stage."""
