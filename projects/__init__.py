"""Who: leads, studies, members, annotators and jobs, and reading the files they bring."""
