"""What the daemon adds for browsers: the page's files, signing in, and which hosts and origins it answers."""
