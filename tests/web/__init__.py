"""The page's tests. They are a package so that they can share one browser."""
