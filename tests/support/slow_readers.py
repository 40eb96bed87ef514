"""Clients that ask, and then do not read the answer."""

import socket
from typing import Any

import grpc

from support.wire import CHANNEL_OPTIONS, SERVICE


class SlowReaders:
    def __init__(self, address: str, http_address: str, token: str) -> None:
        # Or gRPC would widen its window, and take the answers in.
        narrow = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
        self._channel = grpc.insecure_channel(address, CHANNEL_OPTIONS + narrow)
        self._http_address = http_address
        self._token = token
        self.calls: list[Any] = []
        self.sockets: list[socket.socket] = []

    def call(self, request: Any, times: int) -> None:
        """Even a call with one answer is made as a stream, since that is read only on demand."""
        method = request.DESCRIPTOR.name.removesuffix("Request")
        start: Any = self._channel.unary_stream(SERVICE + method)
        body, headers = request.SerializeToString(), [("authorization", f"Bearer {self._token}")]
        self.calls += [start(body, metadata=headers) for _ in range(times)]

    def get(self, path: str) -> bytes:
        """Returns the first kilobyte of the response."""
        host, port = self._http_address.split(":")
        reader = socket.socket()
        self.sockets.append(reader)
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        reader.connect((host, int(port)))
        reader.sendall(
            f"GET {path} HTTP/1.0\r\nAuthorization: Bearer {self._token}\r\n\r\n".encode()
        )
        return reader.recv(1024, socket.MSG_WAITALL)

    def refusals(self) -> list[str]:
        return [call.details() for call in self.calls if call.done() and call.exception()]

    def close(self) -> None:
        self._channel.close()
        for reader in self.sockets:
            reader.close()
