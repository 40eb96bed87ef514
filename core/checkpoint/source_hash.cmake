# Writes a hash of the core's source to OUTPUT, so that no build reads another's checkpoints.
file(GLOB_RECURSE files ${CORE}/*.cc ${CORE}/*.h)
foreach(file IN LISTS files)
  file(SHA256 ${file} hash)
  string(SHA256 all "${all}${hash}")
endforeach()
file(WRITE ${OUTPUT} "#pragma once\n#define KSDMON_CORE_SOURCE_HASH \"${all}\"\n")
