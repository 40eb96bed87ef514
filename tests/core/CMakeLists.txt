ksdmon_test(core_test
  SOURCES reference_test.cc
  LIBRARIES ksdmon_core nlohmann_json::nlohmann_json rapidcheck)
