ksdmon_test(readers_test
  SOURCES cmdstan_test.cc columns_test.cc fuzz_corpus_test.cc growing_file_test.cc
          limits_test.cc log_density_test.cc npy_test.cc score_file_test.cc text_formats_test.cc
          text_test.cc
  LIBRARIES ksdmon_readers ksdmon_repair ZLIB::ZLIB)
