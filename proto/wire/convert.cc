#include "proto/wire/convert.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <ksdmon/draws_view.h>
#include <ksdmon/fields.h>

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "text/text.h"

namespace ksdmon::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are copied as they are");

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::uint32_t as_uint32(std::size_t value, const char* field) {
  if (!std::in_range<std::uint32_t>(value)) {
    throw std::invalid_argument(std::string(field) + " is too large: " + std::to_string(value));
  }
  return static_cast<std::uint32_t>(value);
}

const FieldDescriptor* field_of(const DrawColumn& column) {
  return v1::DrawBatch::descriptor()->FindFieldByName(std::string(column.name));
}

v1::DrawBatch encode_batch(const DrawsView& draws, std::uint64_t first_draw) {
  v1::DrawBatch message;
  message.set_first_draw(first_draw);
  message.set_count(as_uint32(draws.count, "count"));
  each_column(
      [&](const DrawColumn& column, auto values) {
        if (!values.empty()) {
          v1::DrawBatch::GetReflection()->SetString(
              &message, field_of(column),
              std::string(reinterpret_cast<const char*>(values.data()), values.size_bytes()));
        }
      },
      draws);
  return message;
}

template <typename T>
void decode_array(const std::string& bytes, std::string_view field, std::vector<T>& values) {
  if (bytes.size() % sizeof(T) != 0) {
    throw std::invalid_argument(std::string(field) + " has a length of " +
                                std::to_string(bytes.size()) +
                                " bytes, which is no multiple of 8: send float64");
  }
  values.resize(bytes.size() / sizeof(T));
  if (!bytes.empty()) {
    std::memcpy(values.data(), bytes.data(), bytes.size());
  }
}

// Fields are matched by name. Null for those that a report's message keeps in its `outcome`.
const FieldDescriptor* field_named(const Message& message, const char* name) {
  return message.GetDescriptor()->FindFieldByName(name);
}

template <HasFields Plain>
void encode_fields(const Plain& value, Message& message);

template <typename T>
void encode_field(const T& value, const char* name, Message& message,
                  const FieldDescriptor* field) {
  const auto& access = *message.GetReflection();
  if constexpr (HasFields<T>) {
    encode_fields(value, *access.MutableMessage(&message, field));
  } else if constexpr (std::same_as<T, std::vector<std::string>>) {
    for (const std::string& text : value) {
      access.AddString(&message, field, as_utf8(text));
    }
  } else if constexpr (is_vector<T>) {
    for (const auto& item : value) {
      encode_fields(item, *access.AddMessage(&message, field));
    }
  } else if constexpr (is_optional<T>) {
    if (value) {
      encode_field(*value, name, message, field);
    }
  } else if constexpr (std::is_enum_v<T>) {
    // The wire's enumerations are ours in the same order, after an UNSPECIFIED at 0.
    access.SetEnumValue(&message, field, static_cast<int>(value) + 1);
  } else if constexpr (std::same_as<T, std::string>) {
    access.SetString(&message, field, as_utf8(value));
  } else if constexpr (std::same_as<T, bool>) {
    access.SetBool(&message, field, value);
  } else if constexpr (std::same_as<T, double>) {
    access.SetDouble(&message, field, value);
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_UINT32) {
    access.SetUInt32(&message, field, as_uint32(value, name));
  } else {
    access.SetUInt64(&message, field, value);
  }
}

template <HasFields Plain>
void encode_fields(const Plain& value, Message& message) {
  each_field(value, [&](const char* name, const auto& member) {
    if (const FieldDescriptor* field = field_named(message, name)) {
      encode_field(member, name, message, field);
    }
  });
}

// Who sent a message decides what an enumerator means that is unknown here.
enum class Sender : std::uint8_t { client, server };

template <typename Enum>
void decode_enum(int number, const char* name, Sender sender, Enum& value) {
  if (number >= 0 && std::cmp_less_equal(number, names_of<Enum>.size())) {
    value = number == 0 ? value : static_cast<Enum>(number - 1);
  } else if (sender == Sender::client) {
    throw std::invalid_argument(std::string(name) + " has the unknown value " +
                                std::to_string(number));
  } else if constexpr (std::same_as<Enum, Verdict>) {
    value = Verdict::stopped;
  } else if constexpr (std::same_as<Enum, StopCause>) {
    value = StopCause::request;
  }
}

template <HasFields Plain>
void decode_fields(const Message& message, Sender sender, Plain& value);

template <typename T>
void decode_field(const Message& message, const FieldDescriptor* field, const char* name,
                  Sender sender, T& value) {
  const auto& access = *message.GetReflection();
  if constexpr (HasFields<T>) {
    decode_fields(access.GetMessage(message, field), sender, value);
  } else if constexpr (is_vector<T>) {
    for (int index = 0; index < access.FieldSize(message, field); ++index) {
      if constexpr (HasFields<typename T::value_type>) {
        decode_fields(access.GetRepeatedMessage(message, field, index), sender,
                      value.emplace_back());
      } else {
        value.push_back(access.GetRepeatedString(message, field, index));
      }
    }
  } else if constexpr (is_optional<T>) {
    decode_field(message, field, name, sender, value.emplace());
  } else if constexpr (std::is_enum_v<T>) {
    decode_enum(access.GetEnumValue(message, field), name, sender, value);
  } else if constexpr (std::same_as<T, std::string>) {
    value = access.GetString(message, field);
  } else if constexpr (std::same_as<T, bool>) {
    value = access.GetBool(message, field);
  } else if constexpr (std::same_as<T, double>) {
    value = access.GetDouble(message, field);
  } else {
    value = field->cpp_type() == FieldDescriptor::CPPTYPE_UINT32 ? access.GetUInt32(message, field)
                                                                 : access.GetUInt64(message, field);
  }
}

// An `optional` field that is left out keeps its default.
template <HasFields Plain>
void decode_fields(const Message& message, Sender sender, Plain& value) {
  each_field(value, [&](const char* name, auto& member) {
    const FieldDescriptor* field = field_named(message, name);
    if (field != nullptr &&
        (!field->has_presence() || message.GetReflection()->HasField(message, field))) {
      decode_field(message, field, name, sender, member);
    }
  });
}

template <typename WireMessage>
WireMessage encoded(const auto& value) {
  WireMessage message;
  encode_fields(value, message);
  return message;
}

template <typename Plain>
Plain decoded(const Message& message, Sender sender) {
  Plain value;
  decode_fields(message, sender, value);
  return value;
}

RunSpec decoded_spec(const v1::RunSpec& message, Sender sender) {
  auto spec = decoded<RunSpec>(message, sender);
  spec.chains = spec.chains == 0 ? 1 : spec.chains;
  return spec;
}

}  // namespace

v1::Settings to_wire(const Settings& settings) { return encoded<v1::Settings>(settings); }
Settings from_wire(const v1::Settings& message) {
  return decoded<Settings>(message, Sender::client);
}

v1::RunSpec to_wire(const RunSpec& spec) { return encoded<v1::RunSpec>(spec); }
RunSpec from_wire(const v1::RunSpec& message) { return decoded_spec(message, Sender::client); }
RunSpec from_reply(const v1::RunSpec& message) { return decoded_spec(message, Sender::server); }

v1::DrawBatch to_wire(const DrawBatch& batch, std::uint64_t first_draw) {
  return encode_batch(view_of(batch), first_draw);
}

v1::DrawBatch to_wire(const DrawBatch& batch, std::size_t first_row, std::size_t count,
                      std::uint64_t first_draw) {
  return encode_batch(rows_of(view_of(batch), first_row, count), first_draw);
}

DrawBatch from_wire(const v1::DrawBatch& message) {
  DrawBatch batch;
  batch.count = message.count();
  each_column(
      [&](const DrawColumn& column, auto& values) {
        std::string scratch;
        decode_array(
            v1::DrawBatch::GetReflection()->GetStringReference(message, field_of(column), &scratch),
            column.name, values);
      },
      batch);
  return batch;
}

v1::Outcome to_wire(const Outcome& outcome) { return encoded<v1::Outcome>(outcome); }
Outcome from_wire(const v1::Outcome& message) { return decoded<Outcome>(message, Sender::server); }

v1::Report to_wire(const Report& report) {
  auto message = encoded<v1::Report>(report);
  encode_fields<Outcome>(report, *message.mutable_outcome());
  return message;
}

Report from_wire(const v1::Report& message) {
  auto report = decoded<Report>(message, Sender::server);
  decode_fields<Outcome>(message.outcome(), Sender::server, report);
  return report;
}

v1::HistoryPoint to_wire(const HistoryPoint& point) { return encoded<v1::HistoryPoint>(point); }
HistoryPoint from_wire(const v1::HistoryPoint& message) {
  return decoded<HistoryPoint>(message, Sender::server);
}

v1::ParameterRow to_wire(const ParameterRow& row) { return encoded<v1::ParameterRow>(row); }
ParameterRow from_wire(const v1::ParameterRow& message) {
  return decoded<ParameterRow>(message, Sender::server);
}

}  // namespace ksdmon::wire
