"""What it means: statistics, reports and exports."""
