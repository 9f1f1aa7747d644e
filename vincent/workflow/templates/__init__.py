"""Templates: Jinja2 in a bounded sandbox, and Go templates translated to it."""
