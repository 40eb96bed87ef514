# What goes into a wheel beside the Python source, by its path in site-packages.
get_target_property(modules ksdmon_extension MANUALLY_ADDED_DEPENDENCIES)
set_target_properties(ksdmon ksdmon-server ${modules} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ksdmon ksdmon-server DESTINATION ksdmon/bin)
install(TARGETS ${modules} DESTINATION ksdmon)
install(FILES deploy/wheel/_ksdmon_programs.py DESTINATION .)
