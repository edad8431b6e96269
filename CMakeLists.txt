cmake_minimum_required(VERSION 3.18)
project(clrwatch VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CLRWATCH_SANITIZE "" CACHE STRING "Sanitizers for the daemon, as for -fsanitize= (never applied to the bridge)")
option(CLRWATCH_WERROR "Treat compiler warnings as errors" OFF)
option(CLRWATCH_TESTS "Build the unit tests and test tools" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
                    -fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(CLRWATCH_WERROR)
    add_compile_options(-Werror)
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(bridge)
