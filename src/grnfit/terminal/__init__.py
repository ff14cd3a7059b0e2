"""What every command shares: options, progress, notices and errors."""
