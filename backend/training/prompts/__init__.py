"""The prompt head's data and loss."""
