#include "server/engine/reader_memory.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "server/engine/refusal.h"
#include "server/engine/text.h"

namespace ksdmon::server {
namespace {

Refusal no_room_to_lend(const std::string& what, Rank rank, std::uint64_t bytes,
                        std::uint64_t ceiling) {
  const std::string lead = what + " needs " + size_text(bytes) + ", and ";
  const std::string share = size_text(ceiling) + " of the server's --max-memory";
  if (bytes > ceiling && rank != Rank::sampler) {
    return {Cause::limit, lead + "readers may now take " + share};
  }
  // A sampler gives a run up for a limit, and tries a busy server again.
  return {rank == Rank::sampler ? Cause::busy : Cause::limit,
          lead + "other requests hold the " + share + " that they may take; ask again later"};
}

}  // namespace

struct ReaderMemory::Entry {
  // Guarded by the memory's mutex.
  Rank rank = Rank::bulk;
  std::uint64_t bytes = 0;
  bool working = false;
  bool recalled = false;
  std::optional<Clock::time_point> waiting_since;

  std::recursive_mutex cutting;  // A cut-off may end its own loan.
  std::function<void()> cut_off;
};

std::uint64_t ReaderMemory::used() const {
  const Lock lock(mutex_);
  return lent_ + recalled_;
}

std::uint64_t ReaderMemory::free_bytes() const { return std::max(runs_.left(), least_free); }

std::uint64_t ReaderMemory::ceiling(Rank rank) const {
  return free_bytes() / 8 * static_cast<std::uint64_t>(rank);
}

bool ReaderMemory::is_stalled(const Entry& entry) const {
  return entry.waiting_since && Clock::now() - *entry.waiting_since >= patience_;
}

bool ReaderMemory::has_work_under_way() const {
  return std::ranges::any_of(entries_, [](const auto& entry) { return entry->working; });
}

void ReaderMemory::recall(Entry& entry) {
  entry.recalled = true;
  lent_ -= entry.bytes;
  recalled_ += entry.bytes;
}

void ReaderMemory::recall_for_runs() {
  const std::uint64_t room = free_bytes();
  if (lent_ <= room) {
    return;
  }
  std::vector<Entry*> candidates;
  for (const auto& entry : entries_) {
    if (!entry->recalled && (entry->rank != Rank::sampler || is_stalled(*entry))) {
      candidates.push_back(entry.get());
    }
  }
  std::ranges::sort(candidates, std::greater(), &Entry::bytes);  // So that the fewest lose.
  for (Entry* entry : candidates) {
    if (lent_ > room) {
      recall(*entry);
    }
  }
}

// Recalls the loans that have been stalled longest, and then those of a lower rank, but none in
// vain.
bool ReaderMemory::make_room(const Entry& entry, std::uint64_t bytes) {
  const std::uint64_t most = ceiling(entry.rank);
  const std::uint64_t wanted = lent_ - entry.bytes + (entry.rank == Rank::sampler ? 0 : bytes);
  if (wanted <= most) {
    return true;
  }
  std::vector<Entry*> losers;
  for (const auto& other : entries_) {
    if (other.get() != &entry && !other->recalled &&
        (other->rank < entry.rank || is_stalled(*other))) {
      losers.push_back(other.get());
    }
  }
  std::ranges::sort(losers, {}, [](const Entry* other) {
    return other->waiting_since.value_or(Clock::time_point::max());
  });
  std::size_t count = 0;
  for (std::uint64_t freed = 0; wanted - freed > most; freed += losers[count++]->bytes) {
    if (count == losers.size()) {
      return false;
    }
  }
  losers.resize(count);
  for (Entry* other : losers) {
    recall(*other);
  }
  return true;
}

bool ReaderMemory::try_resize(Entry& entry, std::uint64_t bytes) {
  recall_for_runs();
  if (bytes > entry.bytes && (entry.recalled || !make_room(entry, bytes))) {
    return false;
  }
  (entry.recalled ? recalled_ : lent_) += bytes - entry.bytes;  // Wraps round to a decrease.
  entry.bytes = bytes;
  return true;
}

void ReaderMemory::collect() {
  std::vector<std::shared_ptr<Entry>> overdue;
  {
    const Lock lock(mutex_);
    for (const auto& entry : entries_) {
      if (entry->recalled && !entry->working) {  // Work ends by itself, and says why.
        overdue.push_back(entry);
      }
    }
    recall_for_runs();
  }
  for (const auto& entry : overdue) {
    const std::lock_guard cutting(entry->cutting);
    if (const std::function<void()> cut_off = std::exchange(entry->cut_off, {})) {
      cut_off();
    }
  }
}

Loan::Loan(ReaderMemory& memory, Rank rank)
    : memory_(memory), entry_(std::make_shared<ReaderMemory::Entry>()) {
  const Lock lock(memory_.mutex_);
  entry_->rank = rank;
  memory_.entries_.insert(entry_);
}

Loan::~Loan() {
  set_cut_off({});
  const Lock lock(memory_.mutex_);
  (entry_->recalled ? memory_.recalled_ : memory_.lent_) -= entry_->bytes;
  memory_.entries_.erase(entry_);
}

std::uint64_t Loan::amount() const {
  const Lock lock(memory_.mutex_);
  return entry_->bytes;
}

void Loan::resize(std::uint64_t bytes, const std::string& what) {
  const Lock lock(memory_.mutex_);
  if (!memory_.try_resize(*entry_, bytes)) {
    throw no_room_to_lend(what, entry_->rank, bytes, memory_.ceiling(entry_->rank));
  }
}

void Loan::begin_work(std::uint64_t bytes, const std::string& what,
                      const std::function<void()>& meanwhile) {
  constexpr std::chrono::milliseconds pause(20);
  const std::uint64_t total = amount() + bytes;
  // Room comes when other work ends, or when an answer has been left lying.
  for (Clock::time_point last_work = Clock::now();; std::this_thread::sleep_for(pause)) {
    meanwhile();
    const Lock lock(memory_.mutex_);
    if (memory_.try_resize(*entry_, total)) {
      entry_->working = true;
      return;
    }
    if (memory_.has_work_under_way()) {
      last_work = Clock::now();
    }
    const std::uint64_t most = memory_.ceiling(entry_->rank);
    if (total > most || entry_->recalled || Clock::now() - last_work > 2 * memory_.patience_) {
      throw no_room_to_lend(what, entry_->rank, total, most);
    }
  }
}

bool Loan::is_recalled() const {
  const Lock lock(memory_.mutex_);
  memory_.recall_for_runs();
  return entry_->recalled;
}

void Loan::check(const std::string& what) const {
  if (is_recalled()) {
    throw Refusal(Cause::limit, what +
                                    " was given up, since runs or other readers needed its part of "
                                    "the server's --max-memory; ask again later");
  }
}

void Loan::set_cut_off(std::function<void()> cut_off) {
  const std::lock_guard cutting(entry_->cutting);
  entry_->cut_off = std::move(cut_off);
}

void Loan::wait_for_client() {
  const Lock lock(memory_.mutex_);
  entry_->working = false;
  entry_->waiting_since = Clock::now();
}

void Loan::client_has_read() {
  const Lock lock(memory_.mutex_);
  entry_->waiting_since.reset();
}

}  // namespace ksdmon::server
