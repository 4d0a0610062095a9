pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(treering_bench ${sources})
set_target_properties(treering_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(treering_bench PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(treering_bench PRIVATE arena treering PkgConfig::JANSSON PkgConfig::XXHASH)
treering_warn(treering_bench)

# The baseline gets the library's fastest XXH3.
include(CheckLibraryExists)
check_library_exists(xxhash XXH3_64bits_dispatch "" TREERING_XXHASH_DISPATCHES)
if(TREERING_XXHASH_DISPATCHES)
  target_compile_definitions(treering_bench PRIVATE BENCH_XXH3_DISPATCH)
endif()
