"""What every step needs: user errors, settings, whole outputs, resuming, locks and jobs."""
