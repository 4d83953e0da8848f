"""Writing a study's export, and verifying one."""
