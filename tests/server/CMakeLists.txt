ksdmon_test(engine_test
  SOURCES engine_faults_test.cc engine_test.cc flow_test.cc quiet_chains_test.cc
          reader_memory_test.cc
  LIBRARIES ksdmon_engine)
ksdmon_test(store_test SOURCES store_test.cc LIBRARIES ksdmon_json ksdmon_store)
