#include <cmath>

#include "tests/readers/reading.h"

namespace ksdmon::readers {
namespace {

using TableColumns = Reading;

TEST_F(TableColumns, AChainColumnSplitsTheFileAndKeepsEachDrawsLine) {
  const RunFiles run = read("Chain,a,score_a\n10,1,-1\n2,2,-2\n\n10.0,3,-3\n");
  ASSERT_EQ(run.chains.size(), 2);
  EXPECT_THAT(run.chains[0].positions, ElementsAre(2));
  EXPECT_THAT(run.chains[1].positions, ElementsAre(1, 3));
  EXPECT_THAT(run.origins[1].place(1), testing::EndsWith("draws.csv, line 5"));
  EXPECT_THAT(read(".chain,a,score_a\nwarm,1,-1\ncold,2,-2\nWarm,3,-3\n").notes,
              ElementsAre(HasSubstr("\"warm\" (2 draws), \"cold\" (1 draw)")));
}

TEST_F(TableColumns, OptionalColumnsAreRead) {
  const DrawBatch batch =
      read("a,score_a,log_weight,diverging\n1,-1,-inf,False\n2,-2,800,TRUE\n").chains.at(0);
  EXPECT_THAT(batch.log_weights, ElementsAre(-HUGE_VAL, 800));
  EXPECT_THAT(batch.divergent, ElementsAre(0, 1));
  EXPECT_THAT(batch.weights, IsEmpty());
  EXPECT_THAT(read("a,score_a,Weight\n1,-1,0\n2,-2,3\n").chains.at(0).weights, ElementsAre(0, 3));
}

TEST_F(TableColumns, AColumnWithItsOwnScoreIsAParameterWhateverItsName) {
  const RunFiles run = read(
      "weight,m,chain,A,a,score_a,score_A,score_weight,score_m,score_chain\n"
      "1,2,3,4,5,-5,-4,-1,-2,-3\n");
  EXPECT_THAT(run.parameter_names, ElementsAre("weight", "m", "chain", "A", "a"));
  const DrawBatch expected{
      .count = 1, .positions = {1, 2, 3, 4, 5}, .scores = {-1, -2, -3, -4, -5}};
  EXPECT_THAT(run.chains, ElementsAre(expected));
}

TEST_F(TableColumns, AnExportReadsBackEvenWhereNamesRepeat) {
  const RunFiles run = read(
      "chain,draw,chain,weight,'=f,score_chain,score_weight,score_=f,weight\n"
      "0,0,1,2,3,-1,-2,-3,0.5\n");
  EXPECT_THAT(run.parameter_names, ElementsAre("chain", "weight", "=f"));
  const DrawBatch expected{
      .count = 1, .positions = {1, 2, 3}, .scores = {-1, -2, -3}, .weights = {0.5}};
  EXPECT_THAT(run.chains, ElementsAre(expected));
  EXPECT_THAT(run.notes, IsEmpty());
  EXPECT_THAT(read("chain,draw,'-x,score_-x\n0,0,1,2\n").parameter_names, ElementsAre("-x"));
  EXPECT_THAT(read("chain,draw,x2,x1,score_x2,score_x1,m,div_m_1,div_m_2\n0,0,1,2,3,4,5,6,7\n")
                  .parameter_names,
              ElementsAre("x2", "x1"));
}

TEST_F(TableColumns, NumbersWithoutAScoreAreRefusedUnlessTheUserWaivesThem) {
  const std::string text = "a,b,score_a\n1,0.5,-1\n";
  EXPECT_THAT(refusal(text), AllOf(HasSubstr("line 1: column \"b\" has no score"),
                                   HasSubstr("--ignore-column \"b\"")));
  EXPECT_THAT(read_run({save("draws.csv", text)}, {.ignored_columns = {"b"}}).parameter_names,
              ElementsAre("a"));
  EXPECT_THAT(read("a,score_a,lp,note\n1,-1,-0.5,ok\n").notes,
              ElementsAre(HasSubstr("ignored column \"lp\", column \"note\"")));
}

TEST_F(TableColumns, OneMessageNamesEveryColumnThatLacksAScore) {
  const std::string message =
      refusal("a,b,c,d,e,f,g,h,score_z,score_a\n1,.5,.5,.5,.5,.5,.5,.5,.5,-1\n");
  EXPECT_THAT(message, AllOf(HasSubstr(R"("b", "c", "d", "e", "f", "g", "h" have no scores)"),
                             HasSubstr(R"(column "score_z" has no parameter "z")"),
                             HasSubstr(R"(--ignore-column "h" --ignore-column "score_z")")));
  EXPECT_THAT(refusal("a,b,c\n.5,.5,.5\n", "grad_b\n.5\n"), HasSubstr(R"(no score for "a", "c")"));
}

TEST_F(TableColumns, TuringsTableIsRead) {
  std::string text =
      "iteration,chain,a,score_a,lp,n_steps,is_accept,acceptance_rate,log_density,logprior,"
      "loglikelihood,hamiltonian_energy,hamiltonian_energy_error,max_hamiltonian_energy_error,"
      "tree_depth,numerical_error,step_size,nom_step_size\n";
  for (const char* start : {"1,1", "2,1", "1,2", "2,2"}) {
    text += std::string(start) + ",.5,-.5,-1.5,3.0,1.0,.9,-1.5,-.5,-1.0,2.5,.1,.2,2.0," +
            (start[0] == start[2] ? "1.0" : "0.0") + ",.7,.7\n";
  }
  const RunFiles run = read(text);
  EXPECT_THAT(run.parameter_names, ElementsAre("a"));
  ASSERT_EQ(run.chains.size(), 2);
  EXPECT_THAT(run.chains[0].divergent, ElementsAre(1, 0));
  EXPECT_THAT(run.chains[1].divergent, ElementsAre(0, 1));
}

TEST_F(TableColumns, WhatLooksLikeADivergenceFlagIsCountedOrSpokenOf) {
  for (const std::string name : {"is_divergent", "Diverged", "n_divergent__", "divergence"}) {
    EXPECT_THAT(read("a,score_a," + name + "\n1,2,True\n1,2,0\n").chains.at(0).divergent,
                ElementsAre(1, 0));
  }
  const auto spoken_of = ElementsAre(HasSubstr("looks like a flag of divergences"));
  EXPECT_THAT(read("a,score_a,n_divergent__\n1,2,3\n").notes, spoken_of);
  EXPECT_THAT(read("a,score_a,diverged\n1,2,oui\n").notes, spoken_of);
  EXPECT_THAT(read("a\n.5\n", "a,diverges__\n-.5,1\n").notes, spoken_of);
  EXPECT_THAT(refusal("a\n.5\n", "a,n_divergent__\n-.5,1\n"), HasSubstr("belongs in the file"));
  EXPECT_THAT(refusal("a,score_a,non_divergent\n1,2,1\n"), HasSubstr("called \"divergent\""));
  EXPECT_THAT(read("divergence\n.5\n", "grad_divergence\n-.5\n").parameter_names,
              ElementsAre("divergence"));
}

TEST_F(TableColumns, UnclearColumnsAreRefused) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a,score_a,score_b\n1,2,3\n", "column \"score_b\" has no parameter \"b\""},
      {"a,a,score_a\n1,2,3\n", "column \"a\" appears twice"},
      {"a,,score_a\n1,0.5,3\n", "column 2 has values but no name"},
      {"a,b\n1,2\n", "no scores among the columns \"a\", \"b\""},
      {"a,score_a,weight,log_weight\n1,2,3,4\n", "keep one of them"},
      {"a,score_a,chain\n1,2,\n", "line 2: column \"chain\" names no chain"},
      {"a,score_a,divergent\n1,2,3\n", "line 2: column \"divergent\" holds \"3\""},
      {"a,score_a,m\n1,2,3\n", "a diffusion would need div_m_1"},
      {"a,score_a,div_m_1\n1,2,3\n", "the diffusion lacks column \"m\""},
      {"a,b,score_a,score_b,m_1,div_m_1,div_m_2\n1,2,3,4,5,6,7\n", "lacks column \"m_2\""},
      {"a,score_a,m,m_1,div_m_1\n1,2,3,4,5\n", "column \"m\" does not fit"},
      {"b,a,score_a,score_b,m,div_m_2,div_m_1\n1,2,3,4,5,6,7\n", "out of order"},
      {"x2,x1,score_x1,score_x2,m,div_m_1,div_m_2\n1,2,3,4,5,6,7\n", "out of order"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(refusal(text), HasSubstr(cause)) << text;
  }
}

TEST_F(TableColumns, ADiffusionHasTheShapeOfItsColumns) {
  const RunFiles scalar = read("a,b,score_a,score_b,m,div_m_1,div_m_2\n1,2,3,4,5,6,7\n");
  EXPECT_EQ(scalar.diffusion_shape, DiffusionShape::scalar);
  EXPECT_THAT(scalar.chains.at(0).diffusion, ElementsAre(5));
  EXPECT_THAT(scalar.chains.at(0).diffusion_divergence, ElementsAre(6, 7));
  const RunFiles diagonal = read("a,b,score_a,score_b,m_2,m_1,div_m_1,div_m_2\n1,2,3,4,5,6,7,8\n");
  EXPECT_EQ(diagonal.diffusion_shape, DiffusionShape::diagonal);
  EXPECT_THAT(diagonal.chains.at(0).diffusion, ElementsAre(6, 5));

  const RunFiles reversed = read(
      "div_m_2,div_m_1,m_2_2,m_2_1,m_1_2,m_1_1,score_x2,score_x1,x2,x1\n6,5,22,21,12,11,4,3,2,1\n");
  EXPECT_EQ(reversed.diffusion_shape, DiffusionShape::full);
  const DrawBatch expected{.count = 1,
                           .positions = {1, 2},
                           .scores = {3, 4},
                           .diffusion = {11, 12, 21, 22},
                           .diffusion_divergence = {5, 6}};
  EXPECT_THAT(reversed.chains, ElementsAre(expected));
}

TEST_F(TableColumns, LaterFilesAreAlignedWithTheFirstByName) {
  const std::string diffusion = "m_1_1,m_1_2,m_2_1,m_2_2,div_m_1,div_m_2\n";
  const RunFiles run =
      read_run({save("1.csv", "a,b,score_a,score_b," + diffusion + "1,2,3,4,11,12,21,22,5,6\n"),
                save("2.csv", "B,A,score_B,score_A," + diffusion + "2,1,4,3,22,21,12,11,6,5\n")});
  EXPECT_EQ(run.chains.at(0), run.chains.at(1));
}

TEST_F(TableColumns, FilesThatDoNotBelongTogetherAreRefusedByName) {
  const auto together = [&](const std::string& second) {
    return refusal_of(
        [&] { read_run({save("1.csv", "a,score_a\n1,2\n"), save("2.csv", second)}); });
  };
  EXPECT_THAT(together("b,score_b\n1,2\n"),
              AllOf(HasSubstr("1.csv and "), HasSubstr("2.csv: "), HasSubstr("different models"),
                    HasSubstr("\"b\"")));
  EXPECT_THAT(together("a,b,score_a,score_b\n1,2,3,4\n"), HasSubstr("different models"));
  EXPECT_THAT(together("a,score_a,weight\n1,2,3\n"), HasSubstr("the second weights"));
}

TEST_F(TableColumns, ACounterThatFallsBackIsNoted) {
  EXPECT_THAT(read("draw,a,score_a\n0,1,2\n1,2,3\n0,3,4\n").notes,
              ElementsAre(HasSubstr("line 4: column \"draw\" goes from 1 to 0")));
}

}  // namespace
}  // namespace ksdmon::readers
