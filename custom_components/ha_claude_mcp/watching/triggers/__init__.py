"""One module for each kind of trigger. `kinds.py` lists them."""
