#pragma once

#include <atomic>
#include <cstdint>

namespace ksdmon::server {

// An amount that many share, such as bytes of memory. Thread-safe.
class Budget {
 public:
  explicit Budget(std::uint64_t limit) : limit_(limit) {}

  [[nodiscard]] std::uint64_t limit() const { return limit_; }
  [[nodiscard]] std::uint64_t used() const { return used_; }
  [[nodiscard]] std::uint64_t left() const {
    const std::uint64_t used = used_;
    return used < limit_ ? limit_ - used : 0;
  }

 private:
  friend class Reservation;

  std::uint64_t limit_;
  std::atomic<std::uint64_t> used_ = 0;
};

// A part of a budget, given back on destruction. One thread at a time may use it.
class Reservation {
 public:
  explicit Reservation(Budget& budget) : budget_(budget) {}
  ~Reservation() { set(0); }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  [[nodiscard]] std::uint64_t amount() const { return amount_; }

  // False, and no change, if the budget lacks the increase.
  [[nodiscard]] bool try_set(std::uint64_t amount) {
    if (amount <= amount_) {
      set(amount);
      return true;
    }
    const std::uint64_t more = amount - amount_;
    std::uint64_t used = budget_.used_;
    do {
      if (more > budget_.limit_ || used > budget_.limit_ - more) {
        return false;
      }
    } while (!budget_.used_.compare_exchange_weak(used, used + more));
    amount_ = amount;
    return true;
  }

  // For what is held already, and so cannot be refused.
  void set(std::uint64_t amount) {
    budget_.used_ += amount - amount_;  // Wraps round to a decrease.
    amount_ = amount;
  }

 private:
  Budget& budget_;
  std::uint64_t amount_ = 0;
};

}  // namespace ksdmon::server
