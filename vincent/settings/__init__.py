"""Where vincent keeps its files, and what config.yaml says."""
