# What tests/e2e/test_faults.py causes faults with. One crashes on purpose and one is preloaded, so no sanitizers.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

add_executable(die_in_tracepoint die_in_tracepoint.c)
target_include_directories(die_in_tracepoint PRIVATE .)
target_include_directories(die_in_tracepoint SYSTEM PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
target_link_libraries(die_in_tracepoint PRIVATE ${LTTNG_UST_LINK_LIBRARIES} ${CMAKE_DL_LIBS})

add_library(clock_step MODULE clock_step.c)
