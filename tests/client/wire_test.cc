#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <ksdmon/names.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "proto/wire/convert.h"
#include "proto/wire/transport.h"

namespace ksdmon {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// A field that to_wire() forgot would be missing from the message.
void expect_round_trip_with_every_field(const auto& value) {
  const auto message = wire::to_wire(value);
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  EXPECT_EQ(fields.size(), message.GetDescriptor()->field_count()) << message.DebugString();
  EXPECT_TRUE(wire::from_wire(message) == value) << message.DebugString();
}

template <typename Enum, typename WireEnum>
void expect_same_order() {
  const auto& descriptor = *google::protobuf::GetEnumDescriptor<WireEnum>();
  ASSERT_EQ(descriptor.value_count(), names_of<Enum>.size() + 1);
  int number = 0;
  for (const std::string_view name : names_of<Enum>) {
    std::string suffix = "_" + std::string(name);
    std::ranges::transform(suffix, suffix.begin(),
                           [](char c) { return c == '-' ? '_' : std::toupper(c); });
    EXPECT_THAT(std::string(descriptor.FindValueByNumber(++number)->name()),
                ::testing::EndsWith(suffix));
  }
}

TEST(Wire, EnumerationsAreInTheOrderOfTheContract) {
  expect_same_order<BaseKernel, v1::BaseKernel>();
  expect_same_order<Diffusion, v1::Diffusion>();
  expect_same_order<DiffusionShape, v1::DiffusionShape>();
  expect_same_order<Scale, v1::Scale>();
  expect_same_order<StopOn, v1::StopOn>();
  expect_same_order<Verdict, v1::Verdict>();
  expect_same_order<StopCause, v1::StopCause>();
}

TEST(Wire, EveryFieldSurvives) {
  const Settings settings{.base = BaseKernel::matern,
                          .imq_beta = -1,
                          .matern_nu = 2,
                          .lengthscale = 3,
                          .moments = 0,
                          .tau = 5,
                          .diffusion = Diffusion::supplied,
                          .diffusion_nu = 7,
                          .diffusion_shape = DiffusionShape::scalar,
                          .scale = Scale::none,
                          .target_ess = 8,
                          .max_ksd = 0,
                          .min_draws = 9,
                          .max_draws = 10,
                          .stop_on = StopOn::neither,
                          .advisory = true,
                          .max_divergent_share = 0,
                          .ensemble = true,
                          .noisy_scores = true,
                          .exact_draws = 0,
                          .precision = Precision::float32,
                          .unordered = true,
                          .target_mcse = {{"a:q5", 0.5}},
                          .conditional_scores = true,
                          .fitted = true};
  expect_round_trip_with_every_field(settings);
  expect_round_trip_with_every_field(RunSpec{"run", 2, 3, {"a", "b"}, settings, {"c"}});
  const Outcome outcome{Verdict::biased,
                        "why",
                        StopCause::request,
                        "note",
                        1,
                        2,
                        0,
                        4,
                        5,
                        {{"code", "text"}},
                        6,
                        {{"a", "mean", 7, 8, 9}},
                        10,
                        11,
                        12,
                        {{"m", 1, 2, 3}},
                        {{"c", 1, 2, 3}, {}}};
  expect_round_trip_with_every_field(outcome);
  expect_round_trip_with_every_field(
      Report{outcome, "run", 1, 2, 0.0, 4, true, 5, {{1, 2, 3}, {}}, {{"c", "t"}}, 6});
  expect_round_trip_with_every_field(HistoryPoint{1, 2, 3, 4, 5});
  expect_round_trip_with_every_field(
      ParameterRow{"a", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, true});
}

template <typename Plain>
void expect_fields_of_the_contract(const google::protobuf::Descriptor& descriptor) {
  std::vector<std::string> listed;
  list_fields(Of<Plain>(),
              [&](const char* name, const auto&... /*rest*/) { listed.emplace_back(name); });
  std::vector<std::string> declared;
  const auto add = [&](const google::protobuf::Descriptor& message) {
    for (int index = 0; index < message.field_count(); ++index) {
      declared.emplace_back(message.field(index)->name());
    }
  };
  add(descriptor);
  if (std::erase(declared, "outcome") > 0) {
    add(*v1::Outcome::descriptor());
  }
  EXPECT_THAT(listed, ::testing::UnorderedElementsAreArray(declared)) << descriptor.name();
}

TEST(Wire, TheListsOfFieldsMatchTheContract) {
  expect_fields_of_the_contract<Settings>(*v1::Settings::descriptor());
  expect_fields_of_the_contract<RunSpec>(*v1::RunSpec::descriptor());
  expect_fields_of_the_contract<Notice>(*v1::Notice::descriptor());
  expect_fields_of_the_contract<ParameterError>(*v1::ParameterError::descriptor());
  expect_fields_of_the_contract<ChainReport>(*v1::ChainReport::descriptor());
  expect_fields_of_the_contract<Report>(*v1::Report::descriptor());
  expect_fields_of_the_contract<HistoryPoint>(*v1::HistoryPoint::descriptor());
  expect_fields_of_the_contract<ParameterRow>(*v1::ParameterRow::descriptor());
}

TEST(Wire, ANewerServersStopIsStillAStop) {
  v1::Report message;
  message.mutable_outcome()->set_verdict(static_cast<v1::Verdict>(77));
  message.mutable_outcome()->set_stop_cause(static_cast<v1::StopCause>(78));
  message.mutable_outcome()->set_stop_message("out of time");
  const Outcome expected{
      .verdict = Verdict::stopped, .stop_cause = StopCause::request, .stop_message = "out of time"};
  EXPECT_TRUE(wire::from_wire(message.outcome()) == expected);
  EXPECT_TRUE(Outcome(wire::from_wire(message)) == expected);
}

TEST(Wire, AnUnknownChoiceIsRefusedOnlyInARequest) {
  v1::RunSpec message = wire::to_wire(RunSpec{.name = "run", .dimension = 2});
  message.mutable_settings()->set_base(static_cast<v1::BaseKernel>(9));
  EXPECT_EQ(wire::from_reply(message).dimension, 2);
  EXPECT_THROW(wire::from_wire(message), std::invalid_argument);
}

TEST(Wire, EachColumnHasItsFieldAndComesBack) {
  DrawBatch batch{.count = 1};
  int columns = 0;
  each_column(
      [&](const DrawColumn& column, auto& values) {
        values.assign(1, column.tag);
        ++columns;
        const auto* field = v1::DrawBatch::descriptor()->FindFieldByNumber(column.tag);
        ASSERT_NE(field, nullptr);
        EXPECT_EQ(field->name(), column.name);
      },
      batch);
  EXPECT_EQ(v1::DrawBatch::descriptor()->field_count(), columns + 2);
  EXPECT_TRUE(wire::from_wire(wire::to_wire(batch, 0)) == batch);
}

TEST(Wire, WhatIsLeftOutTakesItsDefault) {
  EXPECT_TRUE(wire::from_wire(v1::RunSpec()) == RunSpec());
  EXPECT_TRUE(wire::from_wire(v1::Outcome()) == Outcome());
}

TEST(Wire, BatchesAreSentWholeOrInPart) {
  const DrawBatch batch{2,        {1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10},
                        {11, 12}, {0, 1},       {13, 14},     {15, 16, 17, 18}};
  EXPECT_TRUE(wire::from_wire(wire::to_wire(batch, 5)) == batch);
  const v1::DrawBatch part = wire::to_wire(batch, 1, 1, 6);
  EXPECT_EQ(part.first_draw(), 6);
  EXPECT_TRUE(wire::from_wire(part) ==
              (DrawBatch{1, {3, 4}, {7, 8}, {10}, {12}, {1}, {14}, {17, 18}}));
}

TEST(Wire, WhatCannotBeDecodedIsNamed) {
  v1::DrawBatch batch;
  batch.set_scores("twelve bytes");
  EXPECT_THAT([&] { wire::from_wire(batch); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("scores has a length of 12 bytes")));
  for (const int number : {-1, 4, 257}) {
    v1::Settings settings;
    settings.set_base(static_cast<v1::BaseKernel>(number));
    EXPECT_THAT([&] { wire::from_wire(settings); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("base has the unknown value")));
  }
}

TEST(Wire, PercentEncodingKeepsOnlyUnreservedCharacters) {
  EXPECT_EQ(wire::percent_encode("aZ09-._~ /%+\n\xff"), "aZ09-._~%20%2F%25%2B%0A%FF");
}

}  // namespace
}  // namespace ksdmon
