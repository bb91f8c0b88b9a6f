"""What needs no training: Gaussians, distances and fluency."""
