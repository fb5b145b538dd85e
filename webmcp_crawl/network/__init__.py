"""Which address may be reached, and which request may carry credentials."""
