# RapidJSON is used for its Unicode codecs alone. Its CMake package differs between distributions.
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/encodedstream.h REQUIRED)

add_library(ksdmon_text STATIC text.cc)
target_include_directories(ksdmon_text SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
