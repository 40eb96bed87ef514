#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <thread>

namespace ksdmon::python {

// Before 3.14, a Python that exits ends its daemon threads where they next take the interpreter
// lock, by unwinding them, which aborts the process at the first noexcept frame. This parks such a
// thread instead, as 3.14 does.
void park_if_python_exits(const auto& call) {
  try {
    call();
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    while (true) {
      std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }
}

// Lets go of the interpreter lock for as long as it lives.
class Unlocked {
 public:
  Unlocked() = default;
  ~Unlocked() { lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

  // Runs `call` with the lock, on the thread that made this. If it returns false, Python's pending
  // error is thrown.
  void with_lock(const auto& call) {
    lock();
    bool succeeded = false;
    park_if_python_exits([&] { succeeded = call(); });
    const std::exception_ptr error =
        succeeded ? nullptr : std::make_exception_ptr(nanobind::python_error());
    state_ = PyEval_SaveThread();
    if (error) {
      std::rethrow_exception(error);
    }
  }

 private:
  void lock() {
    park_if_python_exits([this] { PyEval_RestoreThread(state_); });
  }

  PyThreadState* state_ = PyEval_SaveThread();
};

}  // namespace ksdmon::python
