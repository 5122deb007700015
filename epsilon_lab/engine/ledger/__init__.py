"""What has been spent on each set of people."""
