# No gRPC here: it does not survive a fork.
ksdmon_add_extension(SOURCES module.cc LIBRARIES ksdmon_core ksdmon_views)
