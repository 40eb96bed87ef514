import os
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote

import grpc
from google.protobuf.message import Message

from ksdmon._errors import MonitorError
from ksdmon._messages import Endpoint
from ksdmon.v1 import monitor_pb2 as pb

_SERVICE = "/ksdmon.v1.Monitor/"
_OPTIONS = (
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.max_receive_message_length", 256 << 20),
    ("grpc.use_local_subchannel_pool", 1),  # Each channel is a connection of its own.
    ("grpc.enable_retries", 0),
    # $http_proxy is for the web, and would catch loopback too.
    ("grpc.enable_http_proxy", int(bool(os.environ.get("grpc_proxy")))),  # noqa: SIM112
)

# What a broken connection, or a proxy that cuts one, looks like.
_TRANSIENT = frozenset({"UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED", "INTERNAL", "UNKNOWN"})


class DiskFault(MonitorError):
    """The server cannot write. Only the relay sees this class."""

    def __reduce__(self) -> tuple[type[MonitorError], tuple[str, str]]:
        return MonitorError, (self.code, self.message)


def is_transient(error: MonitorError) -> bool:
    return error.code in _TRANSIENT


def monitor_error(error: grpc.aio.AioRpcError) -> MonitorError:
    code, details = error.code().name, error.details() or error.code().name
    # gRPC's memory quota resets innocent streams too. The server's own limits never say this.
    if code == "RESOURCE_EXHAUSTED" and ("RST_STREAM" in details or "Buffers full" in details):
        code = "UNAVAILABLE"
    if code == "UNAVAILABLE" and "CERTIFICATE_VERIFY_FAILED" in details:
        details = "its certificate has expired, or is not the one that the client trusts"
    trailers: Any = error.trailing_metadata() or ()
    kind = DiskFault if ("ksdmon-cause", "disk") in tuple(trailers) else MonitorError
    return kind(code, details)


class Channel:
    """One connection. It has no generated stub, since those insist on a version of grpcio."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._token = endpoint.token
        if endpoint.tls:
            tls = grpc.ssl_channel_credentials(endpoint.ca, endpoint.key, endpoint.certificate)
            self._channel = grpc.aio.secure_channel(endpoint.address, tls, _OPTIONS)
        else:
            self._channel = grpc.aio.insecure_channel(endpoint.address, _OPTIONS)

    async def call(self, request: Message, run: str | None, timeout: float) -> Any:
        """Makes the unary call that takes this kind of request. Raises MonitorError."""
        method = request.DESCRIPTOR.name.removesuffix("Request")
        stub: Any = self._channel.unary_unary(
            _SERVICE + method,
            request_serializer=type(request).SerializeToString,
            response_deserializer=getattr(pb, f"{method}Response").FromString,
        )
        try:
            return await stub(request, metadata=self._metadata(run), timeout=timeout)
        except grpc.aio.AioRpcError as error:
            raise monitor_error(error) from None

    async def read_draws(self, run: str, timeout: float) -> AsyncIterator[pb.ReadDrawsResponse]:
        """Raises MonitorError."""
        stub: Any = self._channel.unary_stream(
            _SERVICE + "ReadDraws",
            request_serializer=pb.ReadDrawsRequest.SerializeToString,
            response_deserializer=pb.ReadDrawsResponse.FromString,
        )
        request = pb.ReadDrawsRequest(name=run)
        try:
            async for response in stub(request, metadata=self._metadata(run), timeout=timeout):
                yield response
        except grpc.aio.AioRpcError as error:
            raise monitor_error(error) from None

    def stream_chain(self, run: str) -> Any:
        stub: Any = self._channel.stream_stream(
            _SERVICE + "StreamChain",
            request_serializer=pb.StreamChainRequest.SerializeToString,
            response_deserializer=pb.StreamChainResponse.FromString,
        )
        return stub(metadata=self._metadata(run))

    async def close(self) -> None:
        await self._channel.close(None)

    def _metadata(self, run: str | None) -> tuple[tuple[str, str], ...]:
        metadata = [] if run is None else [("ksdmon-run", quote(run, safe=""))]
        if self._token:
            metadata.append(("authorization", f"Bearer {self._token}"))
        return tuple(metadata)
