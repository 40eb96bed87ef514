# Script: writes OUTPUT, which defines page_assets() of assets.h with the bytes of FILES.
set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME)
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  string(APPEND entries "      {\"${name}\", \"${escaped}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"server/http/page/assets.h\"

std::vector<ksdmon::server::PageAsset> ksdmon::server::page_assets() {
  using namespace std::string_view_literals;
  return {
${entries}  };
}
")
