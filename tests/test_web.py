"""A request ends, however slowly its answer comes."""

import socket
import threading
from contextlib import suppress

import pytest

from aftershock.support import web


@pytest.mark.heavy
@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nServer: ", b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n"])
def test_an_answer_that_trickles_in_is_given_up(start):
    over = threading.Event()

    def trickle():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(start)
            while not over.wait(0.05):
                connection.sendall(b"a")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with web.Client("It", url, None, timeout=1, patience=0) as client, pytest.raises(web.WebError) as raised:
            client.send("GET", "/")
        over.set()
    assert "timed out" in str(raised.value) and raised.value.is_outage
