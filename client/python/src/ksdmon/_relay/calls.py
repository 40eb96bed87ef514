"""The requests of `ksdmon.Client`."""

from ksdmon._columns import COLUMNS
from ksdmon._errors import MonitorError
from ksdmon._messages import Block, Call
from ksdmon._relay import wire
from ksdmon._relay.channel import Channel, is_transient
from ksdmon._settings import RunSpec
from ksdmon.v1 import monitor_pb2 as pb

_SLOW = {"parameters": "the table was not ready", "draws": "the draws had not all come"}


async def answer(call: Call) -> object:
    channel = Channel(call.endpoint)
    try:
        return await _answer(channel, call)
    except MonitorError as error:
        if not is_transient(error):
            raise
        if call.method in _SLOW and error.code == "DEADLINE_EXCEEDED":
            message = f"{_SLOW[call.method]} within {call.timeout:g} s: give a longer timeout"
            raise MonitorError(error.code, message) from None
        message = f"cannot reach the server at {call.endpoint.address} ({error.message})"
        raise MonitorError(error.code, message) from None
    finally:
        await channel.close()


async def _answer(channel: Channel, call: Call) -> object:
    if call.method == "runs":
        return await _list_runs(channel, call.timeout)
    name = call.arguments[0]
    if call.method == "delete":
        await channel.call(pb.DeleteRunRequest(name=name), name, call.timeout)
        return None
    if call.method == "stop":
        request = pb.StopRunRequest(name=name, note=call.arguments[1])
        return wire.report((await channel.call(request, name, call.timeout)).report)
    if call.method == "draws":
        return await _read_draws(channel, name, call.timeout)
    if call.method == "parameters":
        table = await channel.call(pb.GetParametersRequest(name=name), name, call.timeout)
        return wire.parameter_table(table.parameters)
    response = await channel.call(pb.GetRunRequest(name=name), name, call.timeout)
    return wire.run_report(response.run, response.history)


async def _read_draws(channel: Channel, name: str, timeout: float) -> tuple[RunSpec, list[Block]]:
    request = pb.GetRunRequest(name=name)
    run = (await channel.call(request, name, timeout)).run
    keys = ("positions", "scores", *(column.name for column in COLUMNS))
    blocks = [
        (part.chain, part.batch.count, {key: getattr(part.batch, key) for key in keys})
        async for part in channel.read_draws(name, timeout)
    ]
    if (await channel.call(request, name, timeout)).run.incarnation != run.incarnation:
        raise MonitorError("ABORTED", f"run {name!r} was replaced while its draws were read")
    return wire.run_spec(run.spec), blocks


async def _list_runs(channel: Channel, timeout: float) -> object:
    reports = []
    token = ""
    while True:
        page = await channel.call(pb.ListRunsRequest(page_token=token), None, timeout)
        reports += [wire.run_report(run) for run in page.runs]
        if not (token := page.next_page_token):
            return reports
