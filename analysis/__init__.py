"""What it means: statistics, reports, charts and exports."""
