"""Django looks here for the site's commands."""
