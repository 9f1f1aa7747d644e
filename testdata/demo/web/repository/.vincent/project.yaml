check: python3 -B -m unittest -q
