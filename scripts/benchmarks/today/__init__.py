"""What people write today, to time isoloss against."""
