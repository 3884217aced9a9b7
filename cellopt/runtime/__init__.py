"""What optimized code needs when it is loaded and while it runs."""
