"""What the sampler adapters share."""
