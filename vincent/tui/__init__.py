"""The full-screen front end. One thread owns what is shown; others fetch, and post what they found."""
