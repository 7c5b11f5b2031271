"""What the columns of each kind of export mean. A new platform is one file, listed in `exports.py`."""
