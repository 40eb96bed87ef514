ksdmon_test(core_test
  SOURCES calibration_test.cc invariance_test.cc kernel_test.cc reference_test.cc sketch_test.cc
          thread_pool_test.cc validation_test.cc verdict_test.cc warnings_test.cc
  LIBRARIES ksdmon_core ksdmon_trials nlohmann_json::nlohmann_json rapidcheck)
