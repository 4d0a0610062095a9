# The strict warnings, for everything but the tests.
function(treering_warn target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 -Wundef
    $<$<BOOL:${TREERING_WERROR}>:-Werror>)
endfunction()
