"""How GitHub says no."""

from tests.support.forges.wire import RefusedError

LONGEST = {"title": 256, "body": 65536}


def refusal(status, message, **more):
    body = {"message": message, "documentation_url": "https://docs.github.com/rest"}
    return RefusedError(status, body | more)


def not_found():
    return refusal(404, "Not Found")


def invalid(resource, code="invalid", **error):
    """The reason is in `errors`, and never in `message`."""
    return refusal(422, "Validation Failed", errors=[{"resource": resource, "code": code, **error}])


def require(request, resource, *keys):
    for key in keys:
        if not request.body.get(key, "").strip():
            raise invalid(resource, "missing_field", field=key)


def limit_sizes(request, resource):
    for key, most in LONGEST.items():
        if len(request.body.get(key, "")) > most:
            message = f"{key} is too long (maximum is {most} characters)"
            raise invalid(resource, "custom", field=key, message=message)


def numbered(records, number):
    for it in records:
        if it.number == int(number):
            return it
    raise not_found()
