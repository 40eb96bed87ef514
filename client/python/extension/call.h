#pragma once

#include <ksdmon/core.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "client/python/extension/plain_values.h"
#include "client/python/extension/unlocked.h"

namespace ksdmon::python {

// What every function of the core takes, read from a ksdmon._arrays.Call. The draws stay in numpy's
// memory. Make and destroy it with the interpreter lock held.
class Call {
 public:
  explicit Call(nb::handle call) : progress_(call.attr("progress")) {
    from_python(call.attr("spec"), "spec", spec_);
    from_python(call.attr("threads"), "threads", threads_);
    for (const nb::handle chain : call.attr("chains")) {
      DrawsView& view = chains_.emplace_back();
      view.count = nb::len(nb::object(chain["positions"]));
      each_column([&](const DrawColumn& column,
                      auto& values) { borrow(chain, std::string(column.name).c_str(), values); },
                  view);
    }
  }

  [[nodiscard]] const RunSpec& spec() const { return spec_; }
  [[nodiscard]] std::span<const DrawsView> chains() const { return chains_; }

  // Returns function(spec, chains, work). Other threads run meanwhile, and Ctrl-C is heard.
  template <typename Function>
  auto run(Function function) {
    Unlocked unlocked;
    Clock::time_point next_pause = Clock::now();
    // Seldom, since a busy thread is slow to give up the lock.
    const auto pause = [&](std::uint64_t done, std::uint64_t total) {
      if (Clock::now() >= next_pause) {
        unlocked.with_lock([&] { return PyErr_CheckSignals() == 0 && show_progress(done, total); });
        next_pause = Clock::now() + std::chrono::milliseconds(100);
      }
    };
    const Work work{.threads = threads_, .progress = pause};
    return function(spec_, std::span<const DrawsView>(chains_), work);
  }

 private:
  using Clock = std::chrono::steady_clock;

  template <typename Number>
  void borrow(nb::handle chain, const char* key, std::span<const Number>& numbers) {
    if (nb::borrow<nb::dict>(chain).contains(key)) {
      const auto array =
          nb::cast<nb::ndarray<const Number, nb::c_contig, nb::device::cpu>>(chain[key], false);
      numbers = {array.data(), array.size()};
      borrowed_.emplace_back(array);
    }
  }

  // False if the callback raised.
  [[nodiscard]] bool show_progress(std::uint64_t done, std::uint64_t total) const {
    using Count = unsigned long long;
    return nb::steal(PyObject_CallFunction(progress_.ptr(), "KK", Count{done}, Count{total}))
        .is_valid();
  }

  RunSpec spec_;
  std::size_t threads_ = 0;
  std::vector<DrawsView> chains_;
  std::vector<nb::ndarray<nb::ro>> borrowed_;  // Keeps the views' memory in place.
  nb::object progress_;
};

}  // namespace ksdmon::python
