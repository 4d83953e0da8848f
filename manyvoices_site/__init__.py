"""The site: settings, URLs, the REST API, the server, backups and the command."""
