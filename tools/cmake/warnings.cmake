# The strict warnings, for everything but the tests.
function(treering_warn target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 $<$<BOOL:${TREERING_WERROR}>:/WX>)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
    return()
  endif()
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wvla -Wformat=2 -Wundef
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    $<$<BOOL:${TREERING_WERROR}>:-Werror>)
endfunction()
