#include <algorithm>

#include "tests/readers/reading.h"

namespace ksdmon::readers {
namespace {

using CmdStan = Reading;

std::string stan_file(const std::string& name) { return data_path("cmdstan/" + name + ".csv"); }
std::string rstan_file(const std::string& name) { return data_path("rstan/" + name + ".csv"); }

TEST_F(CmdStan, ScoresAreTheNegatedGradients) {
  const RunFiles run = read_run({stan_file("interrupted")});
  ASSERT_EQ(run.parameter_names.size(), 10);
  EXPECT_EQ(run.parameter_names[2], "z.1");
  EXPECT_EQ(run.chains.at(0).count, 329);
  EXPECT_EQ(run.chains[0].positions[0], 6.4058903);
  EXPECT_EQ(run.chains[0].scores[0], -0.17536112);
  EXPECT_THAT(run.origins.at(0).place(0), testing::EndsWith("interrupted.csv, line 46"));
  EXPECT_THAT(run.notes, IsEmpty());
}

TEST_F(CmdStan, DivergencesAreRead) {
  std::ptrdiff_t divergent = 0;
  for (const char* chain : {"1", "2", "3", "4"}) {
    const RunFiles run = read_run({stan_file(std::string("schools_centred_") + chain)});
    divergent += std::ranges::count(run.chains.at(0).divergent, 1);
  }
  EXPECT_EQ(divergent, 29);
}

TEST_F(CmdStan, SavedWarmUpIsSkipped) {
  const std::string text = contents_of(stan_file("save_warmup"));
  const RunFiles run = read(text);
  EXPECT_EQ(run.chains.at(0).count, 100);
  EXPECT_EQ(run.origins.at(0).lines.front(), 196);
  EXPECT_EQ(read(replaced(text, "save_warmup = true", "save_warmup = 1")).chains, run.chains);
  const std::string thinned = replaced(text, "thin = 1", "thin = 4");
  EXPECT_EQ(read(replaced(thinned, "num_samples = 100", "num_samples = 845")).chains.at(0).count,
            250 - 38);
  EXPECT_THAT(refusal(thinned), HasSubstr("250 rows where its settings promise 63"));
  EXPECT_THAT(refusal(replaced(text, "g_z.8\n", "g_z.8\nunit" + std::string(36, ',') + "\n")),
              HasSubstr("line 46"));
  EXPECT_THAT(refusal(replaced(text, "num_warmup = 150", "num_warmup = 900")),
              HasSubstr("only 250 rows of warm-up"));
  EXPECT_THAT(refusal(replaced(text, "num_warmup = 150", "num_warmup = x")),
              HasSubstr("num_warmup as \"x\""));
}

TEST_F(CmdStan, AFileThatASpreadsheetSavedAgainIsTheSame) {
  const std::string text = contents_of(stan_file("save_warmup"));
  const std::string german = replaced(replaced(replaced(text, ",", ";"), ".", ","), "\n", ";;\r\n");
  EXPECT_EQ(read("\xEF\xBB\xBF" + german).chains, read(text).chains);
}

TEST_F(CmdStan, ColumnsAreSplitByPosition) {
  EXPECT_EQ(read_run({stan_file("static_hmc")}).chains.at(0).positions.size(), 20 * 10);
  const RunFiles run = read_run({stan_file("awkward_names")});
  EXPECT_THAT(run.parameter_names,
              AllOf(testing::SizeIs(27), Contains("g_alpha.1"), Contains("p_x.1")));
  EXPECT_THAT(run.notes,
              Contains(AllOf(HasSubstr("\"g_alpha.1\" constant"), HasSubstr("sig_figs"))));
}

TEST_F(CmdStan, ALastLineWithoutItsEndIsLeftOut) {
  const std::string text = contents_of(stan_file("interrupted"));
  for (const std::size_t cut : {3, 100}) {
    const RunFiles run = read(text.substr(0, text.size() - cut));
    EXPECT_EQ(run.chains.at(0).count, 328);
    EXPECT_THAT(run.notes, ElementsAre(HasSubstr("line 374: left out the last line")));
  }
}

TEST_F(CmdStan, WithoutCommentsWarmUpCannotBeKnown) {
  const std::string text = contents_of(stan_file("static_hmc"));
  EXPECT_THAT(read(text.substr(text.find("lp__"))).notes, ElementsAre(HasSubstr("warm-up")));
}

TEST_F(CmdStan, FilesWithoutScoresAreRefusedEachWithItsCause) {
  for (const auto& [name, cause] :
       std::vector<std::pair<std::string, std::string>>{{"no_gradients", "diagnostic_file="},
                                                        {"interrupted_output", "diagnostic_file="},
                                                        {"advi", "ADVI"},
                                                        {"fixed_param", "fixed_param sampler"},
                                                        {"killed_in_warmup", "during warm-up"}}) {
    EXPECT_THAT(refusal(contents_of(stan_file(name))), HasSubstr(cause));
  }
}

TEST_F(CmdStan, DrawsWithoutScoresArePointedToPython) {
  const std::string advi = contents_of(stan_file("advi"));
  for (const std::string& text :
       {contents_of(stan_file("no_gradients")), advi, replaced(advi, "variational", "pathfinder"),
        replaced(advi, "variational", "laplace"), contents_of(rstan_file("advi")),
        contents_of(rstan_file("output"))}) {
    EXPECT_THAT(refusal(text), HasSubstr("ksdmon.stan.check")) << text;
  }
  EXPECT_THAT(refusal(contents_of(rstan_file("output"))), HasSubstr("`diagnostic_file = "));
  EXPECT_THAT(refusal(contents_of(rstan_file("fixed_param"))), HasSubstr("fixed_param sampler"));
}

// The counts and the values are those of rstan's extract().
TEST_F(CmdStan, RstansWarmUpIsSkippedWithAndWithoutThinning) {
  const DrawBatch plain = read_run({rstan_file("warmup")}).chains.at(0);
  ASSERT_EQ(plain.count, 40);
  EXPECT_EQ(plain.positions.front(), 3.68636);
  const RunFiles thinned = read_run({rstan_file("thinned")});
  ASSERT_EQ(thinned.chains.at(0).count, 15);
  EXPECT_EQ(thinned.chains[0].positions.front(), -3.22263);
  EXPECT_NEAR(thinned.chains[0].scores.front(), (1 + 3.22263) / 4, 1e-5);
  EXPECT_THAT(thinned.notes, IsEmpty());
  EXPECT_EQ(read_run({rstan_file("thinned_without_warmup")}).chains, thinned.chains);
  EXPECT_THAT(refusal(replaced(contents_of(rstan_file("thinned")), "iter=150", "iter=300")),
              HasSubstr("23 rows where its settings promise 44"));
}

TEST_F(CmdStan, DivergencesAreReadUnderTheirOldName) {
  const std::string text = contents_of(stan_file("schools_centred_1"));
  const RunFiles run = read(replaced(text, "divergent__", "n_divergent__"));
  EXPECT_THAT(run.chains.at(0).divergent, Contains(1));
  EXPECT_EQ(run.chains, read(text).chains);
  EXPECT_THAT(read(replaced(text, "divergent__", "did_diverge__")).notes,
              ElementsAre(HasSubstr("\"did_diverge__\" looks like a flag of divergences")));
}

TEST_F(CmdStan, TheAdviceOnDigitsFitsTheVersion) {
  const std::string text = contents_of(stan_file("static_hmc"));
  const auto advice = [&](const std::string& minor, const std::string& digits) {
    return read(replaced(replaced(text, "minor = 39", "minor = " + minor), "sig_figs = 8",
                         "sig_figs = " + digits))
        .rounding_advice;
  };
  EXPECT_THAT(advice("32", "18"), HasSubstr("whatever sig_figs says: upgrade to 2.33"));
  EXPECT_THAT(advice("33", "-1"),
              HasSubstr("2.33 wrote 6 digits: rerun with `output sig_figs=18`"));
  EXPECT_THAT(advice("36", "-1"), HasSubstr("2.36 wrote 6 digits"));
  EXPECT_THAT(advice("37", "-1"), HasSubstr("2.37 wrote 8 digits"));
  EXPECT_THAT(advice("39", "4"), HasSubstr("2.39 wrote 4 digits"));
  EXPECT_THAT(advice("39", "18"), AllOf(HasSubstr("centre"), testing::Not(HasSubstr("sig_figs"))));
  EXPECT_THAT(read(text.substr(text.find("lp__"))).rounding_advice, HasSubstr("2.33 or later"));
  EXPECT_THAT(read_run({rstan_file("warmup")}).rounding_advice, HasSubstr("sample with cmdstanr"));
  EXPECT_THAT(read("a,score_a\n1,2\n").rounding_advice, IsEmpty());
}

TEST_F(CmdStan, OnlyFilesOfOneModelAndItsDataGoTogether) {
  const auto beside_schools = [](const char* name) {
    return refusal_of([&] { read_run({stan_file("static_hmc"), stan_file(name)}); });
  };
  EXPECT_THAT(beside_schools("regression_1"), HasSubstr("\"schools_model\" and \"regress_model\""));
  EXPECT_THAT(beside_schools("schools_centred_1"), HasSubstr("\"schools_c.json\""));
  EXPECT_EQ(read_run({stan_file("static_hmc"), stan_file("interrupted")}).chains.size(), 2);

  const std::string text = contents_of(stan_file("static_hmc"));
  const RunFiles from_cmdstanpy =
      read_run({save("1.csv", replaced(text, "schools_nc.json", "/tmp/tmpa1b2c3d4/x.json")),
                save("2.csv", replaced(text, "schools_nc.json", "/tmp/tmpe5f6g7h8/y.json"))});
  EXPECT_THAT(from_cmdstanpy.notes, ElementsAre(HasSubstr("taking them for the same data")));
}

}  // namespace
}  // namespace ksdmon::readers
