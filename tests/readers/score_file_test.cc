#include "tests/readers/reading.h"

namespace ksdmon::readers {
namespace {

using ScoreFile = Reading;

const std::string draw_rows = "1.5,-2\n0.25,1234.5\n-3,4\n";
const std::string score_rows = "-1.5,2\n-0.25,0.001\n3,-4\n";
const std::string numbered_draws = "0,1.5,-2\n1,0.25,1234.5\n2,-3,4\n";
const std::string numbered_scores = "0,-1.5,2\n1,-0.25,0.001\n2,3,-4\n";
const std::string swapped_scores = "2,-1.5\n0.001,-0.25\n-4,3\n";

TEST_F(ScoreFile, EverySpellingGivesTheSameDraws) {
  const auto german = [](const std::string& text) {
    return replaced(replaced(text, ",", ";"), ".", ",");
  };
  const auto spaced = [](const std::string& text) { return replaced(text, ",", " "); };
  const std::vector<std::pair<std::string, std::string>> spellings = {
      {draw_rows, score_rows},
      {spaced(draw_rows), replaced(score_rows, ",", "\t")},
      {german(draw_rows), german(score_rows)},
      {"a,b\n" + draw_rows, score_rows},
      {"a,b\n" + draw_rows, "b,a\n" + swapped_scores},
      {"a,b\n" + draw_rows, "grad_B,grad_A\n" + swapped_scores},
      {"a,b\n" + draw_rows, "V1,V2\n" + score_rows},
      {"# a b\n" + spaced(draw_rows), "# score_b score_a\n" + spaced(swapped_scores)},
      {"# my draws\n" + spaced(draw_rows), "# my scores\n" + spaced(score_rows)},
      {"Run 12 of May\n\n" + draw_rows, "Scores,\n\n" + score_rows},
      {"0,1\n" + draw_rows, "0,1\n" + score_rows},
      {",0,1\n" + numbered_draws, ",0,1\n" + numbered_scores},
      {numbered_draws, numbered_scores},
      {numbered_draws, score_rows},
      {"a,b\n" + numbered_draws, "a,b\n" + numbered_scores},
      {"draw,a,b\n" + numbered_draws, "draw,a,b\n" + numbered_scores},
      {"weight,energy\n" + draw_rows, "weight,energy\n" + score_rows},
      {"chain,step\n" + draw_rows, "score_chain,score_step\n" + score_rows},
  };
  for (const auto& [draws, scores] : spellings) {
    SCOPED_TRACE(draws + scores);
    EXPECT_EQ(read(draws, scores).chains, plain_draws());
  }
}

TEST_F(ScoreFile, NamesAndPlacesComeFromBothFiles) {
  const RunFiles run = read(draw_rows, "# scores\n\n" + score_rows);
  EXPECT_THAT(run.parameter_names, ElementsAre("x1", "x2"));
  EXPECT_THAT(read("a,b\n" + draw_rows, score_rows).notes,
              ElementsAre(HasSubstr("by their order")));
  EXPECT_THAT(run.origins.at(0).place(1),
              AllOf(HasSubstr("draws.csv, line 2"), HasSubstr("scores.csv, line 4")));
}

TEST_F(ScoreFile, ChainsAndWeightsComeFromTheDraws) {
  const RunFiles run =
      read("chain,a,weight\n1,0.5,2\n2,1.5,3\n", "chain,a,weight\n1,-0.5,2\n2,-1.5,3\n");
  const DrawBatch second{.count = 1, .positions = {1.5}, .scores = {-1.5}, .weights = {3}};
  EXPECT_THAT(run.chains, ElementsAre(testing::_, second));
}

TEST_F(ScoreFile, OneColumnMayHaveDecimalCommasIfItHasAName) {
  const RunFiles run = read("a\n1,5\n1,25\n-0,5\n", "a\n-1,5\n-1,25\n0,5\n");
  EXPECT_THAT(run.chains.at(0).positions, ElementsAre(1.5, 1.25, -0.5));
}

TEST_F(ScoreFile, MismatchesAreRefused) {
  EXPECT_THAT(refusal(draw_rows + "5,6\n", score_rows),
              AllOf(HasSubstr("draws.csv, line 4"), HasSubstr("scores.csv ends after 3 rows")));
  EXPECT_THAT(refusal(draw_rows, score_rows + "5,6\n"), HasSubstr("scores.csv, line 4"));
  EXPECT_THAT(refusal(draw_rows, "0.5\n0.5\n0.5\n"), HasSubstr("have 2 columns, but the scores 1"));
  EXPECT_THAT(refusal("a,b\n" + draw_rows, "a,c\n" + score_rows), HasSubstr("\"c\""));
  EXPECT_THAT(refusal("NA,NA\n" + draw_rows, "NA,NA\n" + score_rows), HasSubstr("line 1"));
  EXPECT_THAT(refusal("1.5\n" + draw_rows, "1.5\n" + score_rows), HasSubstr("line 2: 2 fields"));
  EXPECT_THAT(refusal("0\n1.5\n", "0\n-1.5\n"), HasSubstr("could be a draw or the header"));
  EXPECT_THAT(refusal("1,5\n-0,25\n", "-1,5\n0,25\n"), HasSubstr("separators or decimal marks"));
  EXPECT_THAT(refusal("a,score_a\n1,2\n", "1.5\n"), HasSubstr("leave out --scores"));
  EXPECT_THAT(refusal("a\n1.5\n", "a,weight\n1.5,2\n"), HasSubstr("belongs in the file of draws"));
  EXPECT_THAT(refusal("chain,a\n1,1.5\n2,2.5\n", "chain,a\n2,1.5\n1,2.5\n"),
              HasSubstr("line 2: this row is of another chain"));
  EXPECT_THAT(refusal_of([] { read_run({"a", "b"}, {.score_files = {"c"}}); }),
              HasSubstr("give --scores once for each"));
  EXPECT_THAT(refusal_of([] { read_run({"-", "-"}); }), HasSubstr("only once"));
}

}  // namespace
}  // namespace ksdmon::readers
