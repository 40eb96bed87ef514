#include "client/cli/readers/growing_file.h"

#include "tests/readers/reading.h"

namespace ksdmon::readers {
namespace {

class Growing : public Reading {
 protected:
  void append(const std::string& text) {
    std::ofstream(path("live.csv"), std::ios::binary | std::ios::app) << text;
  }

  ReadOptions options_;
  Notes notes_;
};

TEST_F(Growing, AnyCuttingOfTheWritesGivesTheDrawsOfTheWholeFile) {
  const std::string source = data_path("cmdstan/save_warmup.csv");
  const std::string text = contents_of(source);
  GrowingFile file(path("live.csv"), options_, notes_);
  EXPECT_FALSE(file.open());
  std::vector<double> scores;
  for (std::size_t at = 0; at < text.size(); at += 97) {
    EXPECT_FALSE(file.complete() && at < text.find("Elapsed"));
    append(text.substr(at, 97));
    if (file.open()) {
      const DrawBatch draws = file.read(1000).draws;
      scores.insert(scores.end(), draws.scores.begin(), draws.scores.end());
    }
  }
  EXPECT_EQ(scores, read_run({source}).chains.at(0).scores);
  EXPECT_TRUE(file.complete());
  EXPECT_THAT(notes_, IsEmpty());
}

TEST_F(Growing, ARewriteIsNoticedEvenIfTheFileIsLongerThanBefore) {
  for (const char* rewritten : {"", "a,score_a\n7,-7\n8,-8\n9,-9\n"}) {
    save("live.csv", "a,score_a\n1,-1\n2,-");
    GrowingFile file(path("live.csv"), options_, notes_);
    ASSERT_TRUE(file.open());
    EXPECT_THAT(file.read(10).draws.positions, ElementsAre(1));
    save("live.csv", rewritten);
    EXPECT_THROW(file.read(10), FileRewritten);
  }
}

TEST_F(Growing, AReplacedFileIsARewrite) {
  GrowingFile file(save("live.csv", "a,score_a\n1,-1\n"), options_, notes_);
  ASSERT_TRUE(file.open());
  EXPECT_EQ(file.read(10).draws.count, 1);
  std::filesystem::rename(save("new.csv", "a,score_a\n1,-1\n2,-2\n"), path("live.csv"));
  EXPECT_THROW(file.read(10), FileRewritten);
}

TEST_F(Growing, WhatCanNeverWorkIsRefusedAtOnce) {
  const auto opening = [&](const std::string& text) {
    return refusal_of([&] { GrowingFile(save("live.csv", text), options_, notes_).open(); });
  };
  EXPECT_THAT(opening("# stan_version_major = 2\n# method = variational\n"), HasSubstr("ADVI"));
  EXPECT_THAT(opening("chain,a,score_a\n1,2,3\n"), HasSubstr("one file for each chain"));
  EXPECT_THAT(opening("\x1F\x8B\x08"), HasSubstr("plain text"));
  EXPECT_THAT(opening("\xFF\xFE\xC3\x03"), HasSubstr("write it as UTF-8"));
}

}  // namespace
}  // namespace ksdmon::readers
