"""Child processes: spawning, pumping, stopping, and the transcripts of their output."""
