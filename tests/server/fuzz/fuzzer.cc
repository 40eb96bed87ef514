// Turns bytes into requests, near enough to valid ones to get far, and gives them to an engine.
// Each must be refused as bad input, or leave a report whose numbers are finite.
// scripts/fuzz-requests builds and runs it.
#include <fuzzer/FuzzedDataProvider.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <thread>

#include "core/validation.h"
#include "proto/wire/transport.h"
#include "server/engine/engine.h"
#include "server/rpc/requests.h"
#include "tests/server/fake_storage.h"
#include "text/text.h"

namespace ksdmon::server {
namespace {

constexpr Limits fuzz_limits{.dimension = 6, .chains = 3, .name_length = 12, .message_size = 8192};

void insist(bool holds, const std::string& otherwise) {
  if (!holds) {
    std::fprintf(stderr, "%s\n", otherwise.c_str());
    std::abort();
  }
}

class Requests {
 public:
  Requests(const std::uint8_t* data, std::size_t size) : input_(data, size) {}

  [[nodiscard]] bool more() { return input_.remaining_bytes() > 0; }
  std::size_t below(std::size_t end) {
    return input_.ConsumeIntegralInRange<std::size_t>(0, end - 1);
  }

  v1::CreateRunRequest creation() {
    v1::CreateRunRequest request;
    v1::RunSpec& spec = *request.mutable_spec();
    spec.set_name("r" + input_.ConsumeRandomLengthString(below(16)));
    spec.set_dimension(1 + below(7));
    spec.set_chains(below(5));
    for (std::size_t names = rarely() ? below(8) : 0; names > 0; --names) {
      spec.add_parameter_names(input_.ConsumeRandomLengthString(16));
    }
    for (std::size_t settings = below(8); settings > 0; --settings) {
      set_any_field(*spec.mutable_settings());
    }
    return over_the_wire(request);
  }

  v1::StreamChainRequest batch(const RunSpec& spec, std::uint64_t next_draw) {
    v1::StreamChainRequest request;
    v1::DrawBatch& batch = *request.mutable_batch();
    const std::size_t count = below(70);
    batch.set_first_draw(rarely() ? any_integer() : next_draw);
    batch.set_count(count);
    batch.set_positions(numbers(count * spec.dimension));
    batch.set_scores(numbers(count * spec.dimension));
    batch.set_weights(numbers(rarely() ? count : 0, /*positive=*/true));
    batch.set_log_weights(numbers(rarely() ? count : 0));
    batch.set_divergent(std::string(rarely() ? count : 0, '\1'));
    batch.set_diffusion(numbers(count * diffusion_width(spec), /*positive=*/true));
    batch.set_diffusion_divergence(numbers(diffusion_width(spec) > 0 ? count * spec.dimension : 0));
    return over_the_wire(request);
  }

 private:
  bool rarely() { return below(8) == 7; }

  std::uint64_t any_integer() {
    return rarely() ? input_.ConsumeIntegral<std::uint64_t>() : below(200);
  }

  double any_number() {
    using Real = std::numeric_limits<double>;
    const double special = input_.PickValueInArray(
        {0.0, 1.0, Real::quiet_NaN(), Real::infinity(), Real::max(), Real::denorm_min()});
    const double power = std::pow(10.0, input_.ConsumeIntegralInRange(-320, 308));
    const double ordinary = static_cast<double>(below(64)) / 8;
    return input_.PickValueInArray({ordinary, special, power}) * (rarely() ? -1 : 1);
  }

  // Values of one scale, with one that stands out.
  std::string numbers(std::size_t count, bool positive = false) {
    if (count == 0) {
      return {};
    }
    std::vector<double> values(count);
    const double scale = rarely() ? any_number() : 1;
    for (double& value : values) {
      value = scale * (std::sin(++phase_ * phase_step) + (positive ? 1.5 : 0));
    }
    if (rarely()) {
      values[below(count)] = any_number();
    }
    return {reinterpret_cast<const char*>(values.data()), count * sizeof(double)};
  }

  void set_any_field(v1::Settings& settings) {
    using Field = google::protobuf::FieldDescriptor;
    const auto& type = *v1::Settings::descriptor();
    const Field* field = type.field(static_cast<int>(below(type.field_count())));
    const auto& access = *v1::Settings::GetReflection();
    if (field->type() == Field::TYPE_DOUBLE) {
      access.SetDouble(&settings, field, any_number());
    } else if (field->type() == Field::TYPE_UINT64) {
      access.SetUInt64(&settings, field, any_integer());
    } else if (field->type() == Field::TYPE_ENUM) {
      access.SetEnumValue(&settings, field, static_cast<int>(below(7)) - 1);
    } else {
      access.SetBool(&settings, field, true);
    }
  }

  // Raw bytes at the end can override any field. What does not parse never reaches the server.
  template <typename Message>
  Message over_the_wire(Message message) {
    const std::string extra = rarely() ? input_.ConsumeRandomLengthString(64) : "";
    return message.ParseFromString(message.SerializeAsString() + extra) ? message : Message();
  }

  static constexpr double phase_step = 1e6;
  FuzzedDataProvider input_;
  double phase_ = 0;
};

void expect_clear_refusal() {
  const Refusal refusal = current_refusal();
  const Cause cause = refusal.cause();
  const std::string message = refusal.what();
  insist(cause == Cause::invalid_input || cause == Cause::limit || cause == Cause::gap, message);
  insist(message.starts_with("run '") || message == "a run needs a name", "no place: " + message);
  insist(as_utf8(message) == message, "not UTF-8: " + message);
}

// Returns whether the batch was taken.
bool send_batch(Run& run, Requests& requests) {
  const RunSpec& spec = run.identity().spec;
  const std::size_t chain = requests.below(spec.chains);
  const std::uint64_t before = run.stored_lengths()[chain];
  const auto stream = run.open_chain(chain, "", [] {});
  const v1::StreamChainRequest request = requests.batch(spec, before);
  std::uint64_t expected = before;
  try {
    run.append(*stream, request.batch().first_draw(), batch_of(request, spec, chain, fuzz_limits));
    expected = std::max(before, request.batch().first_draw() + request.batch().count());
  } catch (const std::exception&) {
    expect_clear_refusal();
  }
  run.finish(*stream);
  ChainProgress progress = run.poll_chain(*stream);
  for (; !progress.complete; progress = run.poll_chain(*stream)) {
    insist(!progress.ended, progress.ended ? progress.ended->what() : "");
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  run.detach(*stream);
  insist(progress.next_draw == expected, "the chain has the wrong length");
  return expected > before;
}

void expect_finite_numbers(const RunSnapshot& run) {
  const Report report = run.report();
  std::vector numbers = {report.ksd, report.independent_ksd, report.stein_ess, report.mixing_ess};
  for (const ChainReport& chain : report.chains) {
    numbers.push_back(chain.ksd);
  }
  for (const ParameterError& worst : report.worst_parameters) {
    numbers.insert(numbers.end(), {worst.error, worst.standard_error, worst.tolerance});
  }
  for (const HistoryPoint& point : run.history()) {
    numbers.insert(numbers.end(), {point.ksd, point.independent_ksd});
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    insist(std::isfinite(numbers[i].value_or(0)), "number " + std::to_string(i) + " is not finite");
  }
}

void exercise_checks(Requests requests) {
  try {
    const RunSpec spec = spec_of(requests.creation(), fuzz_limits);
    check_new_run(spec, fuzz_limits);
    const v1::StreamChainRequest request = requests.batch(spec, 0);
    core::check_batch(spec, 0, request.batch().first_draw(),
                      batch_of(request, spec, 0, fuzz_limits));
  } catch (const std::exception&) {
    expect_clear_refusal();
  }
}

void exercise_engine(Requests requests) {
  static FakeStorage storage;
  static Telemetry telemetry([](Level, std::string_view, const LogFields&) {});
  static auto* const engine = new Engine({.limits = fuzz_limits, .threads = 1}, storage, telemetry);

  std::shared_ptr<Run> run;
  try {
    run = engine->create(spec_of(requests.creation(), fuzz_limits)).run;
  } catch (const std::exception&) {
    expect_clear_refusal();
    return;
  }
  for (int batches = 0; batches < 8 && requests.more(); ++batches) {
    if (send_batch(*run, requests)) {
      expect_finite_numbers(run->snapshot());
    }
  }
  engine->remove(run->identity().spec.name);
}

}  // namespace
}  // namespace ksdmon::server

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const google::protobuf::LogSilencer silence;
  ksdmon::server::exercise_checks({data, size});
  // The engine, with its threads and sums, is far slower than the checks alone.
  if (std::hash<std::string_view>()({reinterpret_cast<const char*>(data), size}) % 8 == 0) {
    ksdmon::server::exercise_engine({data, size});
  }
  return 0;
}
