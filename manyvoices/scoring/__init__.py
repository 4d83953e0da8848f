"""Each annotation method's own scores and file formats, in a package for each method."""
