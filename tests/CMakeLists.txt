# tests/bridge is added by bridge/CMakeLists.txt, before the sanitizer options.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Nothing here is worth the time that optimising it across files would take.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

# Each unit/test_*.c is a test program. The other files there are what they share.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB unit_helpers CONFIGURE_DEPENDS unit/*.c)
list(REMOVE_ITEM unit_helpers ${unit_tests})
add_library(unit_helpers STATIC ${unit_helpers})
target_link_libraries(unit_helpers PUBLIC clrwatch_daemon PkgConfig::CMOCKA)

set(timeout_seconds 120)
if(CMAKE_CROSSCOMPILING_EMULATOR)
    set(timeout_seconds 1200)
endif()

foreach(source IN LISTS unit_tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE unit_helpers)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${timeout_seconds})
endforeach()

# Each tools/*.c is a program for the end-to-end tests or the benchmarks.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(source IN LISTS tools)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE clrwatch_daemon)
endforeach()

add_subdirectory(bench/programs)
add_subdirectory(faults)
add_subdirectory(fuzz)
