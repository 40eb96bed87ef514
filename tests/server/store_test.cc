#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/json/json.h"
#include "server/store/sqlite_store.h"
#include "tests/core/support.h"

namespace ksdmon::server {
namespace {

namespace fs = std::filesystem;

class Store : public testing::Test {
 protected:
  void SetUp() override { reopen(); }
  void TearDown() override {
    store.reset();
    fs::remove_all(folder);
  }

  std::vector<StoredRun> reopen() {
    store.reset();
    return store.emplace(folder, /*fsync=*/false).load();
  }

  void commit(const RunChanges& changes) { store->commit({&changes, 1}); }

  std::shared_ptr<const RunIdentity> create(const RunSpec& spec) {
    const auto run = std::make_shared<RunIdentity>(RunIdentity{store->new_run_id(), spec, "i", 5});
    const Summary empty{core::empty_report(spec), std::make_shared<std::vector<HistoryPoint>>()};
    commit({.run = run, .create = true, .summary = std::make_shared<Summary>(empty)});
    return run;
  }

  std::int64_t rows_of_draws() {
    return *Database(folder / "ksdmon.db", Database::Mode::read)
                .integer("SELECT count(*) FROM draws");
  }

  const fs::path folder = fs::temp_directory_path() / ("ksdmon-store-" + std::to_string(getpid()));
  std::optional<SqliteStore> store;
};

TEST_F(Store, AnyRangeReadsBackWhateverTheBatching) {
  std::mt19937 random(1);
  for (const std::size_t d : {1, 10, 3000}) {
    const Settings settings{.diffusion = Diffusion::supplied,
                            .diffusion_shape = DiffusionShape::diagonal};
    const auto run = create({.name = std::to_string(d), .dimension = d, .settings = settings});
    DrawBatch draws = core::normal_draws(20 + (3000 / d), d, 1);
    draws.diffusion = core::normal_draws(draws.count, d, 2).positions;
    draws.diffusion_divergence = draws.scores;
    draws.log_weights = core::normal_draws(draws.count, 1, 3).positions;
    draws.log_density = core::normal_draws(draws.count, 1, 4).positions;
    draws.divergent.resize(draws.count);
    draws.divergent[11] = 1;
    for (std::size_t stored = 0; stored < draws.count;) {
      const std::size_t count =
          std::min(1 + (random() % (1U << (random() % 11))), draws.count - stored);
      commit({.run = run, .draws = {{0, stored, core::slice(draws, stored, count)}}});
      stored += count;
      const std::size_t first = random() % stored;
      const std::size_t length = 1 + (random() % (stored - first));
      ASSERT_TRUE(store->read_draws(*run, 0, first, length) == core::slice(draws, first, length));
    }
    EXPECT_THROW(std::ignore = store->read_draws(*run, 0, draws.count, 1), Refusal);
  }
}

TEST_F(Store, ALogDensityThatIsLackingOrInfiniteReadsBackAsUnknown) {
  using testing::IsNan;
  const auto run = create({"r", 1});
  const double infinity = std::numeric_limits<double>::infinity();
  std::uint64_t stored = 0;
  for (const std::vector<double>& given :
       {std::vector<double>{}, {-1, -infinity}, {}, {infinity, -2}}) {
    DrawBatch two = core::normal_draws(2, 1, 1);
    two.log_density = given;
    commit({.run = run, .draws = {{0, stored, two}}});
    stored += 2;
    EXPECT_EQ(store->read_draws(*run, 0, 0, stored).log_density.size(), stored == 2 ? 0 : stored);
  }
  EXPECT_THAT(store->read_draws(*run, 0, 0, stored).log_density,
              testing::ElementsAre(IsNan(), IsNan(), -1, IsNan(), IsNan(), IsNan(), IsNan(), -2));
}

TEST_F(Store, AColumnOfANewerVersionIsNeverDropped) {
  const auto run = create({"r", 1});
  commit({.run = run, .draws = {{0, 0, core::normal_draws(1, 1, 1)}}});
  Database database(folder / "ksdmon.db", Database::Mode::write);
  const std::string bytes = "\3position\4gradient\177new";
  database.run("UPDATE draws SET data = ?, checksum = ?", Blob{bytes},
               ChunkRow{run->id, 0, 0, 1, bytes}.sum());
  EXPECT_THAT([&] { commit({.run = run, .draws = {{0, 1, core::normal_draws(1, 1, 1)}}}); },
              testing::ThrowsMessage<Refusal>(testing::HasSubstr("from a newer version")));
}

TEST_F(Store, DrawsSentOneAtATimeShareRows) {
  const auto run = create({"r", 10});
  const DrawBatch draws = core::normal_draws(1000, 10, 1);
  for (std::size_t i = 0; i < draws.count; ++i) {
    commit({.run = run, .draws = {{0, i, core::slice(draws, i, 1)}}});
  }
  EXPECT_EQ(rows_of_draws(), 20);
}

TEST_F(Store, ReopeningGivesBackEverythingToTheLastBit) {
  const RunSpec spec{"é '\"", 2, 2, {"a", "b"}, {.lengthscale = 0.1, .max_draws = 1ULL << 60}};
  const auto run = create(spec);
  core::Rig rig(spec);
  RunChanges changes{.run = run, .received_unix_ms = 77};
  changes.checkpoint.append(std::string("a\0b", 3));
  core::SharedArray sums;
  sums.edit().assign(3000, 0.1);
  changes.checkpoint.append(sums);
  changes.checkpoint.append("c");
  for (unsigned chain = 0; chain < 2; ++chain) {
    changes.draws.push_back({chain, 0, core::normal_draws(200 + chain, 2, chain, 2)});
    rig.push(chain, changes.draws.back().batch);
  }
  const Report report = rig.report();
  changes.summary = std::make_shared<Summary>(
      Summary{report, std::make_shared<std::vector<HistoryPoint>>(rig.monitor.history()), false});
  commit(changes);

  const StoredRun stored = reopen().at(0);
  EXPECT_EQ(stored.identity->spec, spec);
  EXPECT_EQ(stored.summary->report, report);
  EXPECT_EQ(*stored.summary->history, rig.monitor.history());
  EXPECT_FALSE(stored.summary->settled);
  EXPECT_THAT(stored.lengths, testing::ElementsAre(200, 201));
  EXPECT_EQ(stored.updated_unix_ms, 77);
  EXPECT_EQ(store->read_checkpoint(*run).joined(), changes.checkpoint.joined());
}

TEST_F(Store, ACommitIsAllOrNothing) {
  const auto run = create({"r", 2});
  const std::array group = {RunChanges{.run = run, .draws = {{0, 0, core::normal_draws(5, 2, 1)}}},
                            RunChanges{.run = run, .create = true}};
  EXPECT_THROW(store->commit(group), Refusal);
  EXPECT_EQ(rows_of_draws(), 0);
  commit(group[0]);
  EXPECT_EQ(rows_of_draws(), 1);
}

TEST_F(Store, ARemovedRunsSpaceComesBackEvenAfterARestart) {
  const auto run = create({"r", 5000});
  commit({.run = run, .draws = {{0, 0, core::normal_draws(300, 5000, 1)}}});
  EXPECT_GT(store->disk_usage().used, 24'000'000);
  commit({.run = run, .remove = true});
  EXPECT_TRUE(store->sweep());
  EXPECT_TRUE(reopen().empty());
  EXPECT_GT(create({"r", 1})->id, run->id) << "it would inherit the draws";
  while (store->sweep()) {
  }
  EXPECT_LT(store->disk_usage().used, 100'000);
  EXPECT_LT(fs::file_size(folder / "ksdmon.db"), 100'000);
}

TEST(Json, AReportIsFlatWithNullsAndNames) {
  Report report;
  report.stop_cause = StopCause::max_ksd;
  report.run = "bad \xFF byte";
  const nlohmann::json json = report;
  EXPECT_EQ(json.at("stop_cause"), "max_ksd");
  EXPECT_TRUE(json.at("ksd").is_null());
  EXPECT_EQ(json.at("run").dump(), "\"bad \xEF\xBF\xBD byte\"");
}

TEST(Json, MissingKeysTakeDefaultsAndUnknownNamesThrow) {
  using nlohmann::json;
  EXPECT_EQ(json::parse(R"({"scale": "none", "tau": null, "later": 1})").get<Settings>(),
            Settings{.scale = Scale::none});
  EXPECT_THROW(json::parse(R"({"base": "cubic"})").get<Settings>(), std::invalid_argument);
}

}  // namespace
}  // namespace ksdmon::server
