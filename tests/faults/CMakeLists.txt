# What the tests cause faults with. They crash on purpose or are preloaded, so no sanitizers.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

pkg_check_modules(TRACER REQUIRED IMPORTED_TARGET lttng-ust)
add_executable(die_in_tracepoint die_in_tracepoint.c)
target_include_directories(die_in_tracepoint PRIVATE .)
target_link_libraries(die_in_tracepoint PRIVATE PkgConfig::TRACER ${CMAKE_DL_LIBS})

add_library(clock_step MODULE clock_step.c)
add_library(failing_malloc MODULE failing_malloc.c)

add_library(glibc_on_musl MODULE glibc_on_musl.c)
target_compile_options(glibc_on_musl PRIVATE -fvisibility=default -fno-stack-protector)
target_link_options(glibc_on_musl PRIVATE -nostdlib -Wl,-z,undefs)
