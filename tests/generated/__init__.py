"""Random programs, run plain and optimized and compared. See `campaign` for long runs."""
