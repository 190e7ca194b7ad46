"""The report that a surveyor signs: HTML or PDF."""
