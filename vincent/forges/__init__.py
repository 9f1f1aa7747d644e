"""GitHub and GitLab behind one protocol: issues, pull requests, their CI and their comments."""
