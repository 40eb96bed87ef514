"""Long trials of a real server. scripts/soak runs them, and test_soak.py a small version."""
