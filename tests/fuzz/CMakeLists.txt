# Each fuzz_*.c is a libFuzzer program. docs/testing.md describes them.
option(CLRWATCH_FUZZ "Link the fuzzers; scripts/fuzz sets this, with the compiler and flags that it needs" OFF)

file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)
add_compile_definitions(FUZZ_METADATA="${CMAKE_CURRENT_BINARY_DIR}/seeds/metadata.tsdl"
                        FUZZ_FRAGMENTS="${CMAKE_CURRENT_BINARY_DIR}/seeds/fragments.json")
include_directories(${PROJECT_SOURCE_DIR}/daemon)

if(NOT CLRWATCH_FUZZ)
    # Compiled all the same, so that they keep up with the code and clang-tidy knows their flags.
    add_library(fuzzer_objects OBJECT ${fuzzers} harness.c)
    target_link_libraries(fuzzer_objects PRIVATE clrwatch_common)
    return()
endif()

# The depth of the stack varies with the size of the environment, and would make a fixed run differ.
target_compile_options(clrwatch_common PUBLIC -fno-sanitize-coverage=stack-depth)

# A fuzzer's "Needs:" line names folders and files of daemon/. Instrumenting the rest would only take time.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fuzzers})
foreach(fuzzer IN LISTS fuzzers)
    file(STRINGS ${fuzzer} line REGEX "^ \\* Needs: ")
    string(REPLACE " * Needs: " "" line "${line}")
    string(REPLACE ";" " " line "${line}") # there may be several such lines
    separate_arguments(parts UNIX_COMMAND "${line}")
    foreach(part IN LISTS parts)
        file(GLOB found CONFIGURE_DEPENDS LIST_DIRECTORIES false
             ${PROJECT_SOURCE_DIR}/daemon/${part} ${PROJECT_SOURCE_DIR}/daemon/${part}/*.c)
        list(APPEND needed ${found})
    endforeach()
endforeach()
add_library(fuzzed STATIC harness.c ${needed})
target_compile_definitions(fuzzed PUBLIC $<TARGET_PROPERTY:clrwatch_daemon,COMPILE_DEFINITIONS>)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl) # reads the URLs of a configuration
pkg_check_modules(RESTORING REQUIRED IMPORTED_TARGET zlib libsystemd) # for checkpoints
target_link_libraries(fuzzed PUBLIC ${EV_LIBRARY} clrwatch_common PkgConfig::CURL PkgConfig::RESTORING z)

foreach(fuzzer IN LISTS fuzzers)
    get_filename_component(name ${fuzzer} NAME_WE)
    add_executable(${name} ${fuzzer})
    target_link_libraries(${name} PRIVATE fuzzed)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer -Wl,--undefined=LLVMFuzzerInitialize)

    # A "Wraps:" line names the functions that the fuzzer replaces with its own __wrap_NAME.
    file(STRINGS ${fuzzer} line REGEX "^ \\* Wraps: ")
    string(REPLACE " * Wraps: " "" line "${line}")
    separate_arguments(wrapped UNIX_COMMAND "${line}")
    list(TRANSFORM wrapped PREPEND -Wl,--wrap=)
    target_link_options(${name} PRIVATE ${wrapped})
endforeach()
