# shellcheck shell=bash
# The Debian packages that each script needs.
# shellcheck disable=SC2034  # the lists are read by the scripts that source this

build_packages=(
    build-essential cmake ninja-build pkg-config lttng-tools liblttng-ust-dev liblttng-ctl-dev libev-dev
    libmicrohttpd-dev libjansson-dev libcurl4-gnutls-dev libarchive-dev uthash-dev libxxhash-dev
    libunistring-dev libgnutls28-dev zlib1g-dev libsystemd-dev libncurses-dev libjs-dygraphs lowdown scdoc
)
test_packages=(
    libcmocka-dev babeltrace2 python3-bt2 python3-pytest python3-pytest-xdist mount xz-utils
    prometheus prometheus-alertmanager python3-jsonschema python3-yaml openssl
    chromium chromium-driver firefox-esr python3-selenium python3-pyte
    git dpkg-dev file curl procps systemd systemd-container runc
)
lint_packages=(git clang-format clang-tidy shellcheck flake8 node-typescript eslint)
# What scripts/test-platforms needs on this machine, in its roots, and in the root that builds for arm64.
platform_packages=(mmdebstrap iproute2)
root_packages=(
    "${build_packages[@]}" dpkg-dev file procps curl systemd systemd-sysv dbus mount xz-utils
    libcmocka-dev babeltrace2 python3-pytest python3-jsonschema python3-yaml
)
arm64_root_packages=(
    gcc-aarch64-linux-gnu qemu-user cmake ninja-build pkgconf libjs-dygraphs lowdown scdoc uthash-dev
    dpkg-dev file procps curl mount xz-utils python3-pytest python3-jsonschema python3-yaml
    {libc6-dev,libstdc++6,pkgconf,lttng-tools,liblttng-ust-dev,liblttng-ctl-dev,libev-dev,libmicrohttpd-dev}:arm64
    {libjansson-dev,libcurl4-gnutls-dev,libarchive-dev,libxxhash-dev,libunistring-dev,libgnutls28-dev}:arm64
    {zlib1g-dev,libsystemd-dev,libncurses-dev,libcmocka-dev}:arm64
)

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# install_packages PACKAGE...: installs those that are missing.
install_packages() (
    if ! have dpkg-query; then
        say "not a Debian system; assuming that the equivalents of these are installed: $*"
        return
    fi

    # Scripts can run side by side, and apt refuses a second caller.
    local lock
    exec {lock}<scripts/lib/packages.sh
    flock "$lock"

    local package missing=() sudo=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)); then
        have sudo || die "sudo is missing. As root, run: apt-get install ${missing[*]}"
        sudo=(sudo)
    fi
    say "installing ${missing[*]}"
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2 {lock}<&-
)
