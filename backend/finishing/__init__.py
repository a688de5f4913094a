"""What is added to a sampled shape to make it look like furniture."""
