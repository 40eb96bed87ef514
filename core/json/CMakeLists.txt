add_library(ksdmon_json STATIC json.cc)
target_link_libraries(ksdmon_json PUBLIC ksdmon_types nlohmann_json::nlohmann_json)
