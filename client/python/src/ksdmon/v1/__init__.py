"""The messages of monitor.proto, written by client/python/generate."""
