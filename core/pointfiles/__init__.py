"""Point files as surveyors bring them: `reading.read_points` and `writing.write_points`."""
