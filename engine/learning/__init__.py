"""The forecast pipeline: history → causal features → candidates → validation → blend → calibrated band."""
