"""Conversions between the package's plain values and the messages of monitor.proto."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from google.protobuf.message import Message

from ksdmon import _report
from ksdmon._errors import MonitorError
from ksdmon._settings import RunSpec, Settings
from ksdmon.v1 import monitor_pb2 as pb

# A newer server's stop is still a stop.
_IF_UNKNOWN = {"verdict": "stopped", "stop_cause": "request"}


def spec_message(spec: RunSpec) -> pb.RunSpec:
    settings = pb.Settings()
    for name, value in dataclasses.asdict(spec.settings).items():
        if name == "target_mcse":
            settings.target_mcse.extend(pb.McseTarget(name=k, mcse=v) for k, v in value.items())
            continue
        if value is None:
            continue
        field = pb.Settings.DESCRIPTOR.fields_by_name[name]
        try:
            if field.enum_type is not None:
                spelling = _prefix(field.enum_type) + value.upper().replace("-", "_")
                value = field.enum_type.values_by_name[spelling].number
            elif field.type == field.TYPE_UINT64 and value == int(value):
                value = int(value)  # Counts are often written as 1e6.
            setattr(settings, name, value)
        except (TypeError, ValueError, OverflowError):
            raise MonitorError("INVALID_ARGUMENT", f"{name} cannot be {value!r}") from None
    try:
        return pb.RunSpec(
            name=spec.name,
            dimension=spec.dimension,
            chains=spec.chains,
            parameter_names=spec.parameter_names,
            settings=settings,
            quantity_names=spec.quantity_names,
        )
    except (TypeError, ValueError) as error:
        raise MonitorError("INVALID_ARGUMENT", f"run {spec.name!r}: {error}") from None


def run_spec(message: pb.RunSpec) -> RunSpec:
    """The inverse of `spec_message`."""
    settings: dict[str, Any] = {}
    for field, value in message.settings.ListFields():
        if field.name == "target_mcse":
            settings[field.name] = {target.name: target.mcse for target in value}
        elif field.enum_type is None:
            settings[field.name] = value
        elif value in field.enum_type.values_by_number:
            settings[field.name] = _spelling(field, value).replace("_", "-")
        else:
            raise MonitorError("UNIMPLEMENTED", f"the run's {field.name} needs a newer ksdmon")
    return RunSpec(
        name=message.name,
        dimension=message.dimension,
        chains=message.chains,
        parameter_names=tuple(message.parameter_names),
        settings=Settings(**settings),
        quantity_names=tuple(message.quantity_names),
    )


def outcome(message: pb.Outcome) -> _report.Outcome:
    return _report.from_values(_report.Outcome, _values(message))


def report(
    message: pb.Report, history: Iterable[pb.HistoryPoint] = (), *, finished: bool = False
) -> _report.Report:
    beside = {"history": map(_values, history), "finished": finished}
    return _report.from_values(_report.Report, _values(message) | beside)


def run_report(run: pb.Run, history: Iterable[pb.HistoryPoint] = ()) -> _report.Report:
    finished = run.report.draws > 0 and run.open_streams == run.report.backlog == 0
    found = report(run.report, history, finished=finished)
    return dataclasses.replace(found, created_unix_ms=run.created_unix_ms)


def parameter_table(rows: Iterable[pb.ParameterRow]) -> _report.ParameterTable:
    return _report.ParameterTable(
        _report.from_values(_report.ParameterRow, _values(row)) for row in rows
    )


def _values(message: Message) -> dict[str, Any]:
    """The message's fields by name, and among them those of its outcome."""
    values: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.name == "outcome":
            values |= _values(value)
        elif field.message_type is not None:
            values[field.name] = map(_values, value)
        elif field.enum_type is not None:
            if value:
                values[field.name] = _spelling(field, value)
        elif field.containing_oneof is not None and not message.HasField(field.name):
            values[field.name] = None
        else:
            values[field.name] = value
    return values


def _spelling(field: Any, number: int) -> str:
    if (known := field.enum_type.values_by_number.get(number)) is None:
        return _IF_UNKNOWN[field.name]
    name: str = known.name
    return name.removeprefix(_prefix(field.enum_type)).lower()


def _prefix(enumeration: Any) -> str:
    first: str = enumeration.values_by_number[0].name
    return first.removesuffix("UNSPECIFIED")
