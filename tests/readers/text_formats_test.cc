#include <zlib.h>

#include <cmath>

#include "tests/readers/reading.h"

namespace ksdmon::readers {
namespace {

using TextFormats = Reading;
using namespace std::string_literals;

const std::string clean_header = "a,b,score_a,score_b\n";
const std::string clean_rows = "1.5,-2,-1.5,2\n0.25,1234.5,-0.25,0.001\n-3,4,3,-4\n";
const std::string clean = clean_header + clean_rows;

std::string widened(const std::string& ascii, std::size_t width, bool big_endian) {
  std::string wide(ascii.size() * width, '\0');
  for (std::size_t at = 0; at < ascii.size(); ++at) {
    wide[at * width + (big_endian ? width - 1 : 0)] = ascii[at];
  }
  return wide;
}

std::string gzipped(const std::string& text, const std::string& scratch) {
  gzFile file = gzopen(scratch.c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return contents_of(scratch);
}

TEST_F(TextFormats, EverySpellingGivesTheSameDraws) {
  const std::string semicolons = replaced(clean, ",", ";");
  const std::string decimal_commas = replaced(semicolons, ".", ",");
  const std::vector<std::string> spellings = {
      clean,
      "\xEF\xBB\xBF" + clean,
      "\xFF\xFE" + widened(replaced(replaced(clean, ",", "\t"), "\n", "\r\n"), 2, false),
      "\xFE\xFF" + widened(clean, 2, true),
      widened(clean, 2, false),
      widened(clean, 2, true),
      "\xFF\xFE\0\0"s + widened(clean, 4, false),
      replaced(clean, "\n", "\r\n"),
      replaced(clean, "\n", "\r"),
      clean.substr(0, clean.size() - 1),
      replaced(clean, "\n", "\n\n \n,,,\n"),
      replaced(clean, "\n", ",\n"),
      clean_header + replaced(clean_rows, "\n", ",\n"),
      replaced(clean, ",", " , "),
      replaced(clean, ",", "\t"),
      "  " + replaced(replaced(clean, ",", "   "), "\n", " \n  "),
      semicolons,
      decimal_commas,
      replaced(decimal_commas, ";", "\t"),
      replaced(decimal_commas, ";", " "),
      replaced(decimal_commas, "1234", "1.234"),
      replaced(decimal_commas, "1234", "1\u00A0234"),
      replaced(clean, "1234.5", "\"1,234.5\""),
      "\"" + replaced(replaced(decimal_commas, ";", "\",\""), "\n", "\"\n\"") + "\"\n",
      replaced(clean, "-", "\u2212"),
      replaced(replaced(clean, "0.001", "+1.0D-03"), "0.25", "2.5E-1"),
      "sep=;\n" + semicolons,
      "# made on Monday\n# a \"score\" of sorts\n" + clean + "# the end\n",
      "Run 12, second try,,\n\nValues,,Scores,\n" + clean,
      "```csv\n" + clean + "```\n",
      "# " + clean,
      "# " + clean_header + replaced(clean_rows, ",", " "),
      "a,b,SCORE_A,Score B\n" + clean_rows,
      "score_b,a,score_a,b\n2,1.5,-1.5,-2\n0.001,0.25,-0.25,1234.5\n-4,-3,3,4\n",
      ",a,b,score_a,score_b\n0,1.5,-2,-1.5,2\n1,0.25,1234.5,-0.25,0.001\n2,-3,4,3,-4\n",
      "X,a,b,score_a,score_b\n1,1.5,-2,-1.5,2\n2,0.25,1234.5,-0.25,0.001\n3,-3,4,3,-4\n",
      R"("a" "b" "score_a" "score_b"
"1" 1.5 -2 -1.5 2
"2" 0.25 1234.5 -0.25 0.001
"7" -3 4 3 -4)",
      R"(a,b,note,score_a,score_b
1.5,-2,"two
lines, and ""quotes""",-1.5,2
0.25,1234.5,5" disk,-0.25,0.001
-3,4,,3,-4)",
      gzipped(clean, path("scratch")),
      gzipped(clean_header, path("scratch")) + gzipped(clean_rows, path("scratch")),
  };
  for (const std::string& text : spellings) {
    SCOPED_TRACE(text);
    const RunFiles run = read(text);
    EXPECT_THAT(run.parameter_names, ElementsAre("a", "b"));
    EXPECT_EQ(run.chains, plain_draws());
  }
}

TEST_F(TextFormats, WhatIsLeftOutIsNoted) {
  EXPECT_THAT(read(clean).notes, IsEmpty());
  EXPECT_THAT(read("My run\n" + clean).notes, ElementsAre(HasSubstr("\"My run\"")));
  for (const char* tail : {"5,6,-", "#5,6,-5,-6\n"}) {
    const RunFiles run = read(clean + tail);
    EXPECT_EQ(run.chains, plain_draws());
    EXPECT_THAT(run.notes, ElementsAre(HasSubstr("draws.csv, line 5: left out")));
  }
}

TEST_F(TextFormats, FaultsAreNamedWithTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {clean + "1,,3,4\n", "line 5: column \"b\" is empty"},
      {clean + "1,NA,3,4\n", "line 5: column \"b\" holds \"NA\", which is a missing value"},
      {clean + "#DIV/0!,2,3,4\n", "line 5: column \"a\" holds \"#DIV/0!\""},
      {clean + "#N/A,2,3,4\n", "line 5: column \"a\" holds \"#N/A\""},
      {clean + "1,2x,3,4\n", "line 5: column \"b\" holds \"2x\", which is not a number"},
      {clean + "1,+-2,3,4\n", "which is not a number"},
      {clean + "1,\x1B[2J,3,4\n", R"(holds "\u001B[2J")"},
      {clean + "1,2,3\n", "line 5: 3 fields where the header has 4"},
      {clean + "1,2,3,4,5\n", "line 5: 5 fields where the header has 4"},
      {clean + "1,\"2,3,4\n", "line 5: a quote opens here and never closes"},
      {clean + "\n1,2\0,3,4\n"s, "line 6: a NUL byte"},
      {clean + clean, "line 5: the header again"},
      {clean + "Total,2,3,4\n", "line 5: \"Total\" marks a summary"},
      {clean_header + "-,-,-,-\n" + clean_rows, "line 2: column \"a\" holds \"-\""},
      {"1,2,3,4\n" + clean, "line 1: a row of numbers above the header on line 2"},
      {replaced(clean, ".", ","), "line 2: 6 fields where the header has 4; if the numbers"},
      {"a;score_a\n0,5;1\n1.234;2\n", "line 3: \"1.234\" here and \"0,5\" on line 2"},
      {"a\tscore_a\n12\t1\n1,234\t2\n", "line 3: the comma in \"1,234\" could be"},
      {"\xFF\xFE" + widened(clean, 2, false) + "1", "the file starts as UTF-16"},
      {"\xFF\xFE" + widened(clean, 2, false) + "\x01\xD8,\0"s, "has a broken character"},
      {"\x89HDF\r\n", "ksdmon.pymc.check(idata, model), ksdmon.numpyro.check"},
      {"CDF\x02", "ksdmon.blackjax.check or ksdmon.stan.check"},
      {clean_rows, "with --scores"},
      {clean_header, "no draws"},
      {"", "the file is empty"},
      {"PK\x03\x04", ".xlsx"},
      {gzipped(clean, path("scratch")).substr(0, 40), "the gzip data is cut short"},
      {gzipped(clean, path("scratch")) + "1,2,3,4\n", "the gzip data is damaged"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(refusal(text), AllOf(HasSubstr("draws.csv"), HasSubstr(cause))) << text;
  }
  EXPECT_THAT(refusal_of([&] { read_run({path("absent.csv")}); }), HasSubstr("No such file"));
  EXPECT_THAT(refusal_of([&] { read_run({path("")}); }), HasSubstr("Is a directory"));
}

TEST_F(TextFormats, ExtremeValuesAreLeftForTheCoreToJudge) {
  const DrawBatch batch = read("a,score_a\n1e-400,-1e400\n5e-324,Inf\nNaN,0\n").chains.at(0);
  EXPECT_THAT(batch.positions, ElementsAre(0, 5e-324, testing::IsNan()));
  EXPECT_THAT(batch.scores, ElementsAre(-HUGE_VAL, HUGE_VAL, 0));
}

TEST_F(TextFormats, LinesAreCountedAcrossPiecesOfALargeFile) {
  // Rows of 13 characters, so that some line end falls across every kind of boundary.
  std::string text = "a,score_a\r\n";
  for (int row = 100'000; row < 170'000; ++row) {
    text += std::to_string(row) + ",-1.5\r\n";
  }
  for (const std::string& bytes : {text, gzipped(widened(text, 2, false), path("scratch"))}) {
    const RunFiles run = read(bytes);
    ASSERT_EQ(run.chains.at(0).count, 70'000);
    EXPECT_EQ(run.chains[0].positions.back(), 169'999);
    EXPECT_THAT(run.origins.at(0).place(69'999), testing::EndsWith("draws.csv, line 70001"));
  }
}

TEST_F(TextFormats, NamesComeOutAsUtf8) {
  EXPECT_THAT(read("\xB5,score_\xB5\n1,2\n").parameter_names, ElementsAre("\u00B5"));
  EXPECT_THAT(read("\xE9,\xE8,score_\xE9,score_\xE8\n1,2,3,4\n").parameter_names,
              ElementsAre("\u00E9", "\u00E8"));
  EXPECT_THAT(read("a\x96z \x80\x8A,score_a\x96z \x80\x8A\n1,2\n").parameter_names,
              ElementsAre("a\u2013z \u20AC\u0160"));
  const std::u16string wide = u"\uFEFF\U0001D6FC,score_\U0001D6FC\n1,2";
  EXPECT_THAT(read(std::string(reinterpret_cast<const char*>(wide.data()), 2 * wide.size()))
                  .parameter_names,
              ElementsAre("\U0001D6FC"));
  EXPECT_THAT(read("\u03C3,score_\u03C3\n1,2\n").parameter_names, ElementsAre("\u03C3"));
  EXPECT_THAT(read("t[1,2],\"q\"\"\",score_t[1,2],\"score_q\"\"\"\n1,2,3,4\n").parameter_names,
              ElementsAre("t[1,2]", "q\""));
}

}  // namespace
}  // namespace ksdmon::readers
