"""Stage 0: turning corpora into data dirs."""
