"""The typed run configuration, and the presets."""
