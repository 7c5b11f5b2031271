"""Photos: reading, decoding and normalising them."""
