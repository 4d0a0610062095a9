# What `tools/run csharp` needs in C. Its tests are in bindings/csharp/Tests, and are not run by ctest.
add_library(csharp_orchard MODULE orchard.c)
set_target_properties(csharp_orchard PROPERTIES PREFIX "" OUTPUT_NAME orchard)
target_link_libraries(csharp_orchard PRIVATE treering::shared)
treering_warn(csharp_orchard)
