#include "server/engine/reader_memory.h"

#include <memory>

#include "server/engine/inspection.h"
#include "tests/server/engine_rig.h"

namespace ksdmon::server {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

struct Lender {
  explicit Lender(Clock::duration patience = std::chrono::hours(1)) : memory(budget, patience) {}

  std::unique_ptr<Loan> lend(std::uint64_t mebibytes, Rank rank = Rank::bulk) {
    auto loan = std::make_unique<Loan>(memory, rank);
    loan->resize(mebibytes * mebibyte, "it");
    return loan;
  }

  Budget budget{100 * mebibyte};
  Reservation runs{budget};
  ReaderMemory memory;
};

TEST(ReaderMemory, EachRankLeavesRoomForTheNextAndGivesWayToIt) {
  Lender lender;
  EXPECT_THAT([&] { lender.lend(51); }, is_refused(Cause::limit, "may now take 50 MiB"));
  const auto bulk = lender.lend(50);
  EXPECT_THAT([&] { lender.lend(1); }, is_refused(Cause::limit, "ask again later"));
  const auto brief = lender.lend(25, Rank::brief);
  EXPECT_FALSE(bulk->is_recalled());
  const auto second_brief = lender.lend(50, Rank::brief);
  EXPECT_TRUE(bulk->is_recalled());
  EXPECT_THAT([&] { lender.lend(1, Rank::brief); }, is_refused(Cause::limit));
  const auto sampler = lender.lend(110, Rank::sampler);
  EXPECT_THAT([&] { lender.lend(1, Rank::sampler); }, is_refused(Cause::busy));
  EXPECT_TRUE(brief->is_recalled());
  EXPECT_FALSE(sampler->is_recalled());
}

TEST(ReaderMemory, RunsGetAllOfTheLimitAndTheLargestLoanIsCutOff) {
  Lender lender;
  const auto small = lender.lend(10);
  auto large = lender.lend(40);
  large->set_cut_off([&] { large.reset(); });
  ASSERT_TRUE(lender.runs.try_set(100 * mebibyte));
  lender.memory.collect();
  EXPECT_THAT([&] { large->check("it"); }, is_refused(Cause::limit, "was given up"));
  lender.memory.collect();
  EXPECT_EQ(large, nullptr);
  EXPECT_FALSE(small->is_recalled());
  EXPECT_EQ(lender.memory.used(), 10 * mebibyte);
}

TEST(ReaderMemory, OnlyAStalledClientLosesItsLoanToAnotherAndNeverInVain) {
  Lender lender(Clock::duration::zero());
  const auto reading = lender.lend(25);
  const auto stalled = lender.lend(25);
  reading->wait_for_client();
  reading->client_has_read();
  stalled->wait_for_client();
  EXPECT_THAT([&] { lender.lend(26); }, is_refused(Cause::limit));
  EXPECT_FALSE(stalled->is_recalled());
  const auto newcomer = lender.lend(25);
  EXPECT_TRUE(stalled->is_recalled());
  EXPECT_FALSE(reading->is_recalled());
}

TEST(ReaderMemory, WorkWaitsForOtherWorkButNotForWhatCanNeverFit) {
  Lender lender;
  auto first = lender.lend(0);
  first->begin_work(30 * mebibyte, "it", [] {});
  int tries = 0;
  const auto second = lender.lend(0);
  second->begin_work(30 * mebibyte, "it", [&] {
    if (++tries == 3) {
      first.reset();
    }
  });
  EXPECT_EQ(tries, 3);
  EXPECT_THAT([&] { lender.lend(0)->begin_work(51 * mebibyte, "it", [] {}); },
              is_refused(Cause::limit, "--max-memory"));
}

TEST(ReaderMemory, ATableGivesWayToARunThatNeedsItsMemory) {
  EngineRig rig;
  const auto run = rig.create("r");
  Sender sender(run);
  sender.send(core::normal_draws(100, 2, 1), 100);
  sender.finish();

  Lender lender;
  const auto loan = lender.lend(20);
  const InspectionProgress runs_grow = [&](double /*share*/) {
    lender.runs.set(loan->amount() > 20 * mebibyte ? 90 * mebibyte : 0);
  };
  EXPECT_THAT([&] { stored_parameter_table(*run, *loan, runs_grow); },
              is_refused(Cause::limit, "run 'r': the table of parameters was given up"));
}

}  // namespace
}  // namespace ksdmon::server
