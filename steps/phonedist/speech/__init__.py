"""From recordings to frames and phones: audio, PLP, pitch, recognition and alignment."""
