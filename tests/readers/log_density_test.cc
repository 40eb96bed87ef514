#include <cmath>

#include "tests/readers/reading.h"

namespace ksdmon::readers {
namespace {

using testing::IsNan;

class LogDensity : public Reading {
 protected:
  std::vector<double> of(const std::string& table) { return read(table).chains.at(0).log_density; }

  RunFiles beside(const std::string& draws, const std::string& values) {
    return read_run({save("draws.csv", draws)}, {.log_density_files = {save("lp.txt", values)}});
  }

  const std::string three_rows = "a,score_a\n1,-1\n2,-2\n3,-3\n";
};

TEST_F(LogDensity, IsReadUnderItsNamesOnly) {
  for (const std::string title : {"log_density", "lp__", "Log.Density", "logdensity"}) {
    const RunFiles run = read("a,score_a," + title + "\n1,-1,-0.5\n2,-2,-2\n");
    EXPECT_THAT(run.chains[0].log_density, ElementsAre(-0.5, -2)) << title;
    EXPECT_THAT(run.notes, IsEmpty());
  }
  EXPECT_THAT(of("a,score_a,lp\n1,-1,-0.5\n"), IsEmpty());
  EXPECT_THAT(of("log_density,score_log_density\n1,-1\n"), IsEmpty());
}

TEST_F(LogDensity, OfStanIsNotNegatedAsItsGradientsAre) {
  const DrawBatch draws = read("lp__,a,p_a,g_a\n-4.5,3,0.1,3\n").chains[0];
  EXPECT_THAT(draws.scores, ElementsAre(-3));
  EXPECT_THAT(draws.log_density, ElementsAre(-4.5));
}

TEST_F(LogDensity, NeverCostsAFile) {
  EXPECT_THAT(
      of("a,score_a,log_density\n1.5,-1,NA\n2,-2,\n3,-3,oops\n4,-4,\"-1,234\"\n5,-5,-7.5\n"),
      ElementsAre(IsNan(), IsNan(), IsNan(), IsNan(), -7.5));
  EXPECT_THAT(of("a;score_a;log_density\n1,5;-1;-1,234\n2;-2;-1.234\n"),
              ElementsAre(-1.234, IsNan()));
  EXPECT_THAT(of("lp__,a,score_a,log_density\n-1,1,-1,-2\n"), ElementsAre(-2));
  EXPECT_THAT(of("log_density,a,score_a,lp__\n-1,1,-1,-2\n"), ElementsAre(-1));
  const RunFiles mixed =
      read_run({save("1.csv", three_rows), save("2.csv", "a,score_a,lp__\n1,-1,-2\n")});
  EXPECT_THAT(mixed.chains[0].log_density, IsEmpty());
  EXPECT_THAT(mixed.chains[1].log_density, ElementsAre(-2));
}

TEST_F(LogDensity, MayStandBesideTheScores) {
  EXPECT_THAT(read("a\n1.5\n2.5\n", "log_density,a\n-7,-1.5\n-8,-2.5\n").chains[0].log_density,
              ElementsAre(-7, -8));
}

TEST_F(LogDensity, MayHaveAFileOfItsOwn) {
  for (const char* values :
       {"-1.5\nNA\n-3.5\n", "logp\n-1.5\nnan\n-3.5\n", ",0\n0,-1.5\n1,\n2,-3.5\n",
        "\"\",\"x\"\n\"1\",-1.5\n\"2\",NA\n\"3\",-3.5\n", "-1.5 nan -3.5\n",
        "energy,lp__,b\n1,-1.5,2\n1,NA,2\n1,-3.5,2\n"}) {
    EXPECT_THAT(beside(three_rows, values).chains[0].log_density, ElementsAre(-1.5, IsNan(), -3.5))
        << values;
  }
  const RunFiles run = beside("chain,a,score_a,lp__\n2,1,-1,9\n1,2,-2,9\n", "-1.5\n-2.5\n");
  EXPECT_THAT(run.chains[0].log_density, ElementsAre(-2.5));
  EXPECT_THAT(run.chains[1].log_density, ElementsAre(-1.5));
}

TEST_F(LogDensity, AFileOfItsOwnMustFitTheDraws) {
  const auto refusal_for = [&](const std::string& draws, const std::string& values) {
    return refusal_of([&] { beside(draws, values); });
  };
  EXPECT_THAT(refusal_for(three_rows, "-1\n-2\n"), HasSubstr("lp.txt ends after 2 values"));
  EXPECT_THAT(refusal_for(three_rows, "-1\n-2\n-3\n-4\n"), HasSubstr("lp.txt, line 4"));
  EXPECT_THAT(refusal_for(three_rows, "-1.5\n-2.5\noops\n"), HasSubstr("lp.txt, line 3"));
  EXPECT_THAT(refusal_for(three_rows, "u,v\n1.5,2\n1.5,2\n1.5,2\n"), HasSubstr("unclear which"));
  EXPECT_THAT(refusal_for("chain,a,score_a\n1,1,-1\n2,2,-2\n", "chain,lp\n2,-1.5\n1,-2.5\n"),
              HasSubstr("another chain"));
}

}  // namespace
}  // namespace ksdmon::readers
