// ksdmon._core: one function for each of ksdmon/core.h. ksdmon/_in_process.py is its public face.
#include <ksdmon/core.h>
#include <nanobind/nanobind.h>

#include <cstdint>

#include "client/python/extension/call.h"
#include "client/python/extension/plain_values.h"

namespace ksdmon::python {
namespace {

double call_ksd(nb::handle call) {
  return Call(call).run(
      [](const RunSpec& spec, auto chains, const Work& work) { return ksd(spec, chains, work); });
}

nb::object call_evaluate(nb::handle call, bool whole) {
  const Evaluation result = Call(call).run([&](const RunSpec& spec, auto chains, const Work& work) {
    return evaluate(spec, chains, {.whole = whole}, work);
  });
  nb::object report = to_python(result.report);
  report["history"] = to_python(result.history);
  return report;
}

nb::object call_parameter_table(nb::handle call, nb::handle first_kept_draw) {
  std::uint64_t first = 0;
  from_python(first_kept_draw, "first_kept_draw", first);
  return to_python(Call(call).run([&](const RunSpec& spec, auto chains, const Work& work) {
    return parameter_table(spec, chains, first, work);
  }));
}

}  // namespace
}  // namespace ksdmon::python

NB_MODULE(_core, module) {
  module.def("ksd", ksdmon::python::call_ksd);
  module.def("evaluate", ksdmon::python::call_evaluate);
  module.def("parameter_table", ksdmon::python::call_parameter_table);
}
