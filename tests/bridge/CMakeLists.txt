# Programs for tests/e2e/test_bridge.py. bridge/CMakeLists.txt adds this folder, so they too have no sanitizer.
add_executable(fake_runtime fake_runtime.c)
target_include_directories(fake_runtime PRIVATE ../../bridge)
target_compile_options(fake_runtime PRIVATE -fno-strict-aliasing)
target_link_libraries(fake_runtime PRIVATE bridge ${CMAKE_DL_LIBS})

add_library(fake_tracer MODULE fake_tracer.c)
target_include_directories(fake_tracer SYSTEM PRIVATE ${LTTNG_UST_INCLUDE_DIRS})

add_executable(native_program native_program.c)
target_include_directories(native_program PRIVATE .)
target_include_directories(native_program SYSTEM PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
target_link_libraries(native_program PRIVATE ${LTTNG_UST_LINK_LIBRARIES} ${CMAKE_DL_LIBS})
