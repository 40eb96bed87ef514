"""One suite for both clients, and the released clients against this server."""
