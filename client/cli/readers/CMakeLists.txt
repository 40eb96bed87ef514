# Bytes to lines (input/), lines to cells (tables/), cells to their meaning (columns/).
add_library(ksdmon_readers STATIC
  columns/cmdstan.cc
  columns/column_plan.cc
  columns/diffusion_columns.cc
  columns/other_columns.cc
  columns/score_pairs.cc
  columns/table_pair.cc
  draw_reader.cc
  growing_file.cc
  input/byte_source.cc
  input/growing_bytes.cc
  input/line_reader.cc
  input/text.cc
  input/transcoder.cc
  read_run.cc
  tables/fields.cc
  tables/npy_header.cc
  tables/npy_table.cc
  tables/numbers.cc
  tables/text_layout.cc
  tables/text_table.cc)
target_link_libraries(ksdmon_readers PUBLIC ksdmon_types PRIVATE fmt::fmt ZLIB::ZLIB)
