# Builds for arm64 on a Debian of another architecture that has the libraries' arm64 packages.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(PKG_CONFIG_EXECUTABLE aarch64-linux-gnu-pkg-config CACHE FILEPATH "pkg-config for the target")
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
# The manual pages and the environment files come from running what has been built.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
