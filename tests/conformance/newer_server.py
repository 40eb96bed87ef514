"""A server of a later release: the real one, behind a proxy that renumbers its enumerators."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import grpc
from ksdmon.v1 import monitor_pb2 as pb
from support.wire import CHANNEL_OPTIONS

UNKNOWN_NUMBER = 99
UNKNOWN_FIELD = b"\xf8\x3f\x01"  # Number 1023, with the value 1.


def from_the_future(message):
    if isinstance(message, pb.Outcome) and message.stop_cause > pb.STOP_CAUSE_NONE:
        message.verdict = message.stop_cause = UNKNOWN_NUMBER
    if isinstance(message, pb.Settings):
        message.base = message.diffusion = message.scale = message.stop_on = UNKNOWN_NUMBER
    for field, value in message.ListFields():
        if field.message_type is not None and not field.message_type.GetOptions().map_entry:
            for part in [value] if hasattr(value, "ListFields") else value:
                from_the_future(part)
    message.MergeFromString(UNKNOWN_FIELD)
    return message


class Renumbering(grpc.GenericRpcHandler):
    def __init__(self, channel):
        self._channel = channel

    def service(self, details):
        response = getattr(pb, details.method.rpartition("/")[2] + "Response")
        forward = self._channel.stream_stream(details.method, None, response.FromString)

        def relay(requests, context):
            call = forward(requests)
            context.add_callback(call.cancel)
            try:
                for message in call:
                    yield from_the_future(message).SerializeToString()
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())

        return grpc.stream_stream_rpc_method_handler(relay)


@contextlib.contextmanager
def newer_server(address):
    with grpc.insecure_channel(address, CHANNEL_OPTIONS) as channel:
        proxy = grpc.server(ThreadPoolExecutor(8), [Renumbering(channel)])
        port = proxy.add_insecure_port("127.0.0.1:0")
        proxy.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            proxy.stop(0).wait()
