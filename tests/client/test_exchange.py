import socket
from contextlib import closing

import pytest

from vincent.client import exchange

SIZED = b"HTTP/1.1 200 OK\r\nX-Tree: a: b\r\nContent-Length: 7\r\n\r\none\r\n\r\n"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\nb\r\n\r\n0\r\n\r\nlast\r\n0\r\n"


def answered(reply, headers=()):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(reply)
        theirs.shutdown(socket.SHUT_WR)
        with closing(exchange.request(ours, "GET", "/", dict(headers), b"")) as response:
            return response, b"".join(response.blocks())


def test_a_body_is_read_by_its_length_or_its_chunks():
    response, body = answered(SIZED)
    assert response.status == 200
    assert response.headers["X-Tree"] == "a: b"
    assert body == b"one\r\n\r\n"
    assert answered(CHUNKED)[1] == b"one\r\n0\r\n\r\nlast"
    assert answered(b"HTTP/1.1 204 No Content\r\n\r\n")[1] == b""


@pytest.mark.parametrize("reply", [SIZED, CHUNKED], ids=["sized", "chunked"])
def test_a_reply_that_is_cut_anywhere_is_never_taken_for_whole(reply):
    for length in range(len(reply)):
        with pytest.raises(ConnectionError):
            answered(reply[:length])


def test_a_line_break_in_a_header_is_refused():
    with pytest.raises(ValueError, match="printable"):
        answered(SIZED, {"Idempotency-Key": "a\r\nb"})
