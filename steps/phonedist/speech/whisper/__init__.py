"""Whisper, straight from its safetensors. transformers pads all audio to 30 s, and takes seconds to import."""
