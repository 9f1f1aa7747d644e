"""A file for each API. Each turns the history into a request, and a stream of events into a reply."""

from vincent.builtin.providers.anthropic import Anthropic
from vincent.builtin.providers.chat import Chat
from vincent.builtin.providers.provider import Provider
from vincent.builtin.providers.responses import Responses
from vincent.model.assignment import Api

BY_API: dict[Api, type[Provider]] = {"anthropic": Anthropic, "responses": Responses, "chat": Chat}
