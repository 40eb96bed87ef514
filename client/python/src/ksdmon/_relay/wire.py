"""Conversions between the package's plain values and the messages of monitor.proto."""

import dataclasses
from typing import Any, TypeVar

from google.protobuf.message import Message

from ksdmon import _report
from ksdmon._errors import MonitorError
from ksdmon._settings import RunSpec
from ksdmon.v1 import monitor_pb2 as pb

Plain = TypeVar("Plain")


def spec_message(spec: RunSpec) -> pb.RunSpec:
    settings = pb.Settings()
    for name, value in dataclasses.asdict(spec.settings).items():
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
        )
    except (TypeError, ValueError) as error:
        raise MonitorError("INVALID_ARGUMENT", f"run {spec.name!r}: {error}") from None


def outcome(message: pb.Outcome) -> _report.Outcome:
    return _plain(_report.Outcome, message)


def report(message: pb.Report) -> _report.Report:
    return _plain(_report.Report, message, message.outcome)


def history_point(message: pb.HistoryPoint) -> _report.HistoryPoint:
    return _plain(_report.HistoryPoint, message)


def _plain(kind: type[Plain], *messages: Message) -> Plain:
    """Fills a dataclass from the messages' fields of the same names."""
    values: dict[str, Any] = {}
    for message in messages:
        for field in message.DESCRIPTOR.fields:
            value = getattr(message, field.name)
            if field.name == "outcome":
                continue
            if field.message_type is not None:
                value = tuple(_plain(getattr(_report, field.message_type.name), v) for v in value)
            elif field.enum_type is not None:
                if not value:
                    continue
                value = _spelling(field.enum_type, value)
            elif field.containing_oneof is not None and not message.HasField(field.name):
                value = None
            values[field.name] = value
    return kind(**values)


def _spelling(enumeration: Any, number: int) -> str:
    known = enumeration.values_by_number.get(number)
    return known.name.removeprefix(_prefix(enumeration)).lower() if known else "unknown"


def _prefix(enumeration: Any) -> str:
    first: str = enumeration.values_by_number[0].name
    return first.removesuffix("UNSPECIFIED")
