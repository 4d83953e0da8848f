"""Files that a lead has sent, and that wait to be confirmed or read by a job."""
