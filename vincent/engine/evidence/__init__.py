"""An agent saying "done" proves nothing: checkpoints, verifications, and the receipt that they add up to."""
