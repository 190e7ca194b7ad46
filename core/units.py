"""Lengths in metres. Standard library only: read at start-up."""

FOOT = 0.3048
US_SURVEY_FOOT = 1200 / 3937
EARTH_RADIUS = 6_371_000.0  # the mean, for rough work
