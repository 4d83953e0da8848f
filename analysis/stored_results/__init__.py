"""Results that are kept between requests, and the check of whether they are still current."""
