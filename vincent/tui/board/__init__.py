"""The main screen: every task, and the selected one's attempts, output and diff."""
