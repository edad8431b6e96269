# shellcheck shell=bash
# Configuring and building with CMake. Messages go to standard error.

# configure FOLDER [CMAKE_OPTION...]
configure() {
    local folder=$1 generator=(-G Ninja)
    shift
    # CMake refuses to change the generator of a folder that was configured by hand.
    [[ -e $folder/CMakeCache.txt ]] && generator=()
    cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING "$@" >&2
}

# build FOLDER [CMAKE_OPTION...]
build() {
    say "building $1"
    configure "$@"
    cmake --build "$1" --parallel "$(nproc)" >&2
}
