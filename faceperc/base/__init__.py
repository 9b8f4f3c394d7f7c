"""What every package shares: results, notes, errors, option declarations and array types."""
