"""How GitLab says no: in `error`, or in a `message` that is a string, a list or an object."""

from tests.support.forges.wire import RefusedError

LONGEST = {"title": 255, "description": 1_048_576, "body": 1_000_000}


def refusal(status, message):
    return RefusedError(status, {"message": message})


def not_found(what):
    return refusal(404, f"404 {what} Not Found")


def bad_parameter(words):
    return RefusedError(400, {"error": words})


def require(request, *keys):
    if missing := [f"{key} is missing" for key in keys if not request.body.get(key, "").strip()]:
        raise bad_parameter(", ".join(missing))


def limit_sizes(request):
    for key, most in LONGEST.items():
        if len(request.body.get(key, "")) > most:
            raise refusal(400, {key: [f"is too long (maximum is {most} characters)"]})


def numbered(records, iid):
    for it in records:
        if it.number == int(iid):
            return it
    raise refusal(404, "404 Not found")
