# What the command line, the live page and the Python extension show alike.
add_library(ksdmon_views STATIC
  figures.cc html_pictures.cc html_report.cc ksd_curve.cc markup.cc precisions.cc)
target_link_libraries(ksdmon_views PUBLIC ksdmon_types PRIVATE ksdmon_text fmt::fmt-header-only)
