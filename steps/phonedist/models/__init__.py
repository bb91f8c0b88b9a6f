"""All that is trained, and how it is saved."""
