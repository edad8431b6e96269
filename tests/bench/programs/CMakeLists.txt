# The benchmark's own programs. They are load and baseline, not the subject, so no sanitizers.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

pkg_check_modules(TRACER REQUIRED IMPORTED_TARGET lttng-ust)
add_executable(synthetic_emitter synthetic_emitter.c synthetic_events.c)
target_include_directories(synthetic_emitter PRIVATE .)
target_link_libraries(synthetic_emitter PRIVATE PkgConfig::TRACER ${CMAKE_DL_LIBS})

pkg_check_modules(HTTP_SERVER REQUIRED IMPORTED_TARGET libmicrohttpd)
add_executable(constant_server constant_server.c)
target_link_libraries(constant_server PRIVATE PkgConfig::HTTP_SERVER)
