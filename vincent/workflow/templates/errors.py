"""How a template fails."""


class TemplateError(Exception):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class TooCostlyError(TemplateError):
    """The template would take more memory or time than any real one needs."""
