add_library(ksdmon_repair STATIC config_json.cc output_file.cc repair.cc)
target_link_libraries(ksdmon_repair PUBLIC ksdmon_readers
                                    PRIVATE ksdmon_partial_file fmt::fmt nlohmann_json::nlohmann_json)
