// A fixture that saves text as files and reads them back.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "client/cli/readers/read_run.h"

namespace ksdmon::readers {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline std::string data_path(const std::string& name) { return KSDMON_TEST_DATA "/" + name; }

inline std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

template <typename Read>
std::string refusal_of(Read read) {
  try {
    read();
  } catch (const ReadError& error) {
    return error.what();
  }
  return "(it was read)";
}

class Reading : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = std::filesystem::temp_directory_path() / "ksdmon-readers-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder_ = pattern;
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }

  std::string save(const std::string& name, const std::string& text) {
    std::ofstream(path(name), std::ios::binary) << text;
    return path(name);
  }

  RunFiles read(const std::string& text) { return read_run({save("draws.csv", text)}); }

  RunFiles read(const std::string& draws, const std::string& scores) {
    return read_run({save("draws.csv", draws)}, {.score_files = {save("scores.csv", scores)}});
  }

  template <typename... Texts>
  std::string refusal(const Texts&... texts) {
    return refusal_of([&] { read(texts...); });
  }

  // The draws that most tests spell in one way or another.
  static std::vector<DrawBatch> plain_draws() {
    return {{.count = 3,
             .positions = {1.5, -2, 0.25, 1234.5, -3, 4},
             .scores = {-1.5, 2, -0.25, 0.001, 3, -4}}};
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace ksdmon::readers
